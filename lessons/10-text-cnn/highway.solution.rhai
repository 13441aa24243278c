fn gated(x, w, wt, bt) {
    let changed = relu(x @ w);
    let t = sigmoid(x @ wt + bt);
    t * changed + (1 - t) * x
}
