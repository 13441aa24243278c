// The slopes of the loss (p - y) ** 2 with respect to w1 and w2.
fn slopes(w1, w2, x, y) {
    let z = w1 * x;
    let h = tanh(z);
    let p = w2 * h;

    let dp = 2 * (p - y);
    let dw2 = dp * h;
    let dh = dp * w2;
    let dz = dh * (1 - h * h);
    let dw1 = dz * x;
    [dw1, dw2]
}
