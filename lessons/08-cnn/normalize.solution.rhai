// The mean of each channel, shaped [1, channels, 1, 1].
fn channel_mean(x) {
    x.mean(0, keepdim=true).mean(2, keepdim=true).mean(3, keepdim=true)
}

fn normalize(x) {
    let centred = x - channel_mean(x);
    let variance = channel_mean(centred * centred);
    centred / (variance + 1e-5).sqrt()
}
