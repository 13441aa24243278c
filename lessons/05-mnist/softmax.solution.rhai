fn probabilities(scores) {
    powers = exp(scores - scores.max(dim=1, keepdim=true))
    powers / powers.sum(dim=1, keepdim=true)
}
