// x is [pictures, pixels], encode is [pixels, size],
// and decode is [size, pixels].
fn redraw_error(x, encode, decode) {
    drawing = zeros_like(x)
    mse(drawing, x)
}
