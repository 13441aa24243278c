// The slope of the function f at x, from its values at x - h and x + h.
fn slope(f, x, h) {
    (f(x + h) - f(x - h)) / (2 * h)
}
