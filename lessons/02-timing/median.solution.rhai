// The median of an array of times.
fn middle(times) {
    times.sort();
    let n = times.len();
    (times[(n - 1) / 2] + times[n / 2]) / 2.0
}
