// `scores` has one row for each digit. Give each row's probabilities.
fn probabilities(scores) {
    powers = exp(scores)
    powers
}
