// x: [examples, inputs]   w: [inputs, width]   b: [width]
// dout: [examples, width]
fn back(x, w, b, dout) {
    let z = x @ w + b;   // the layer's output was relu(z)
    // TODO
    #{dx: x, dw: w, db: b}
}
