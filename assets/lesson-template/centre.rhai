// Shifts x so that its mean is zero.
fn centre(x) {
    x   // TODO
}
