// The mean of each channel, shaped [1, channels, 1, 1].
fn channel_mean(x) {
    x.mean()    // TODO: this mixes the channels together
}

fn normalize(x) {
    x - channel_mean(x)    // TODO: also divide by the standard deviation
}
