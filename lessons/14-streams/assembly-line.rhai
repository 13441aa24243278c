// The time for all the data to get through three overlapping stages.
fn line_ms(up, kernel, down, chunks) {
    // TODO: this is right for one chunk only.
    up + kernel + down
}
