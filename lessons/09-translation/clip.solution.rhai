// Gives g, scaled down if need be so that its length is at most `limit`.
fn shorten(g, limit) {
    let size = g.norm().item();
    if size > limit { g * limit / size } else { g }
}
