// One step from the points p at time t. flow(p, t) gives their velocities.
fn midpoint(flow, p, t, dt) {
    // TODO: this is Euler's step. Use the velocity half way instead.
    p + dt * flow(p, t)
}
