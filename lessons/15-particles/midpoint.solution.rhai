// One step from the points p at time t. flow(p, t) gives their velocities.
fn midpoint(flow, p, t, dt) {
    middle = p + dt / 2 * flow(p, t)
    p + dt * flow(middle, t + dt / 2)
}
