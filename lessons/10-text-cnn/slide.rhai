// x is [words, features] and weights is [width, features].
fn slide(x, weights) {
    let width = weights.len;
    let scores = [];
    // TODO: one score for every window, not only for the first.
    scores.push((x[0:width] * weights).sum());
    stack(scores)
}
