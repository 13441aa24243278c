fn score_gradient(scores, labels) {
    (softmax(scores, 1) - one_hot(labels, 10)) / scores.size(0)
}
