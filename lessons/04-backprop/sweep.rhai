// Each entry has `links`: an array of [input's place, local slope].
// Gives the slope of the last entry with respect to each entry.
fn sweep(tape) {
    let last = len(tape) - 1
    let grads = tape.map(|entry| 0.0)
    // TODO: one slope is known from the start.
    for i in range(last, -1, -1) {
        for link in tape[i].links {
            // TODO: hand entry i's slope on to its input, link[0].
        }
    }
    grads
}
