// Tiny YOLO: each cell of a 7 by 7 grid predicts two boxes and a class, under the first paper's loss.
B = 16
side = 224
grid = 7
boxes = 2
classes = 20

fn unit(inputs, outputs) {
    sequential([conv2d(inputs, outputs, 3, padding=1, bias=false), batch_norm(outputs), |x| leaky_relu(x, 0.1)])
}

layers = []
channels = 3
for outputs in [16, 32, 64, 128, 256] {
    layers.push(unit(channels, outputs))
    layers.push(max_pool2d(2))
    channels = outputs
}
layers.push(unit(256, 512))
layers.push(unit(512, 1024))
layers.push(conv2d(1024, 5 * boxes + classes, 1, init="uniform"))
body = sequential(layers)
net = model(|x| body(x).permute(0, 2, 3, 1))

// A box is its centre within the cell, and then its size as a share of the picture.
fn iou(a, b) {
    let low = maximum(a[..., :2] / grid - a[..., 2:] / 2, b[..., :2] / grid - b[..., 2:] / 2)
    let high = minimum(a[..., :2] / grid + a[..., 2:] / 2, b[..., :2] / grid + b[..., 2:] / 2)
    let sides = (high - low).clamp(min=0)
    let both = sides[..., 0] * sides[..., 1]
    both / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - both + 1e-6)
}

fn yolo_loss(cells, target) {
    let guesses = sigmoid(cells[..., :5 * boxes]).reshape(-1, grid, grid, boxes, 5)
    let box = guesses[..., :4]
    let confidence = guesses[..., 4]
    let truth = target[..., None, :4]
    let present = target[..., 4:5]
    let overlap = iou(box.detach(), truth)
    let responsible = present * one_hot(overlap.argmax(-1), boxes)
    let centres = square(box[..., :2] - truth[..., :2]).sum(-1)
    let sizes = square(sqrt(box[..., 2:] + 1e-6) - sqrt(truth[..., 2:])).sum(-1)
    let found = responsible * (5 * (centres + sizes) + square(confidence - overlap))
    let empty = 0.5 * (1 - responsible) * square(confidence)
    let named = present * square(softmax(cells[..., 5 * boxes:], -1) - target[..., 5:])
    (found.sum() + empty.sum() + named.sum()) / len(cells)
}

// A cell's target is a box, whether it holds an object, and the class.
n = B * STEPS
targets = cat([
    rand(n, grid, grid, 4),
    float(rand(n, grid, grid, 1) < 0.06),
    one_hot(randint(classes, [n, grid, grid]), classes),
], -1)
d = dataset(rand(n, 3, side, side), targets)

fn go(options) {
    options.loss = |cells, target| yolo_loss(cells, target)
    train(net, d, options)
}
