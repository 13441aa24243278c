// Gives g, scaled down if need be so that its length is at most `limit`.
fn shorten(g, limit) {
    g    // TODO
}
