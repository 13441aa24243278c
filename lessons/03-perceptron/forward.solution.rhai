// x: [examples, inputs]   w1: [inputs, width]   b1: [width]
//                         w2: [width, 1]        b2: [1]
fn forward(x, w1, b1, w2, b2) {
    let hidden = tanh(x @ w1 + b1)
    sigmoid(hidden @ w2 + b2)
}
