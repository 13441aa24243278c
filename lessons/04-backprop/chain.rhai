// The slopes of the loss (p - y) ** 2 with respect to w1 and w2.
fn slopes(w1, w2, x, y) {
    let z = w1 * x;
    let h = tanh(z);
    let p = w2 * h;

    // TODO: go back through those lines, starting from the loss.
    let dw2 = 0;
    let dw1 = 0;
    [dw1, dw2]
}
