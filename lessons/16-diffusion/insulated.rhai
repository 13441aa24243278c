// One step on a plate that no heat can leave.
fn insulated(u, rate) {
    // TODO: pad with copies of the edge cells, not with zeros.
    p = pad(u, [1, 1, 1, 1])
    around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
    u + rate * (around - 4 * u)
}
