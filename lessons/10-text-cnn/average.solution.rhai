// The mean of the losses whose sentence has a length above 0.
fn real_mean(losses, sizes) {
    let is_real = sizes > 0;
    where(is_real, losses, 0).sum() / is_real.sum()
}
