// The mean of the losses whose sentence has a length above 0.
fn real_mean(losses, sizes) {
    losses.mean()    // TODO
}
