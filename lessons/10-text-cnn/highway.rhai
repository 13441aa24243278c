fn gated(x, w, wt, bt) {
    let changed = relu(x @ w);
    // TODO: make the gate, and blend `changed` with `x`.
    changed
}
