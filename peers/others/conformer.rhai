// A Conformer that names the spoken word in one second of mel spectrogram.
B = 128
frames = 101
mels = 80
width = 144
heads = 4
taps = 31
depth = 4
words = 35

fn feed_forward() {
    sequential([layer_norm(width), linear(width, 4 * width), silu(), dropout(0.1), linear(4 * width, width), dropout(0.1)])
}

fn block() {
    #{
        first: feed_forward(),
        attention_norm: layer_norm(width), qkv: linear(width, 3 * width), out: linear(width, width),
        conv_norm: layer_norm(width), gated: linear(width, 2 * width),
        // Time is the width of a picture that is one pixel high.
        depthwise: conv2d(width, width, [1, taps], padding=[0, taps / 2], groups=width, bias=false),
        batch_norm: batch_norm(width), pointwise: linear(width, width),
        second: feed_forward(),
        norm: layer_norm(width),
    }
}

fn attend(b, x) {
    let y = b.qkv(b.attention_norm(x)).reshape(len(x), -1, 3, heads, width / heads).permute(2, 0, 3, 1, 4)
    let seen = scaled_dot_product_attention(y[0], y[1], y[2], dropout_p=0.1)
    dropout(b.out(seen.transpose(1, 2).flatten(2)), 0.1)
}

fn convolve(b, x) {
    let halves = b.gated(b.conv_norm(x)).chunk(2, -1)
    let y = (halves[0] * sigmoid(halves[1])).transpose(1, 2).unsqueeze(2)
    y = silu(b.batch_norm(b.depthwise(y))).squeeze(2).transpose(1, 2)
    dropout(b.pointwise(y), 0.1)
}

fn quarter(n) { ((n - 1) / 2 - 1) / 2 }

subsample = sequential([conv2d(1, width, 3, stride=2), relu(), conv2d(width, width, 3, stride=2), relu()])
project = linear(width * quarter(mels), width)
places = param(0.02 * randn(quarter(frames), width))
blocks = []
for i in 0..depth { blocks.push(block()) }
head = linear(width, words)

net = model(|sound| {
    let x = subsample(sound.unsqueeze(1)).transpose(1, 2).flatten(2)
    x = dropout(project(x) + places, 0.1)
    for b in blocks {
        x = x + 0.5 * b.first(x)
        x = x + attend(b, x)
        x = x + convolve(b, x)
        x = b.norm(x + 0.5 * b.second(x))
    }
    head(x.mean(1))
})
d = dataset(randn(B * STEPS, frames, mels), randint(words, [B * STEPS]))

fn go(options) {
    options.loss = "cross_entropy"
    train(net, d, options)
}
