// One step on a plate that no heat can leave.
fn insulated(u, rate) {
    p = cat([u[:1], u, u[-1:]], 0)
    p = cat([p[:, :1], p, p[:, -1:]], 1)
    around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
    u + rate * (around - 4 * u)
}
