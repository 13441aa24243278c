// A job of `flops` operations that moves `bytes` bytes, on a GPU that can do
// `peak` operations and move `bandwidth` bytes in a second.
fn least_seconds(flops, bytes, peak, bandwidth) {
    let moving = bytes / bandwidth;
    let computing = flops / peak;
    max(moving, computing)
}
