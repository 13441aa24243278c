// How many blocks fit on one multiprocessor at a time.
fn resident(threads, registers, shared_kib) {
    // TODO: threads are only one of the four limits.
    2048 / threads
}
