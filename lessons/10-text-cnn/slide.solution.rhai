// x is [words, features] and weights is [width, features].
fn slide(x, weights) {
    let width = weights.len;
    let scores = [];
    for t in 0..(x.len - width + 1) {
        scores.push((x[t:t + width] * weights).sum());
    }
    stack(scores)
}
