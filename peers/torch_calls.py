"""Random calls of one function each, for `torch_cases.py`.

Each fills in the shapes of the tensors that it names. It gives the call as written in `learn`, and
after ` => ` as in PyTorch if that differs.
"""

import random
import re
from collections.abc import Callable

import torch

Shapes = dict[str, list[int]]
Draw = Callable[[random.Random, Shapes], str]

REDUCTIONS = ["", ', reduction="sum"', ', reduction="none"']


def each(template: str, words: str) -> list[str]:
    """The template with each of the words in place of `?`."""
    return [template.replace("?", word) for word in words.split()]


def layer(dice: random.Random, shapes: Shapes) -> str:
    """A norm or an activation."""
    shapes["x"] = dice.choice([[5], [3, 4], [2, 3, 6], [2, 1]])
    last = shapes["x"][-dice.randint(1, len(shapes["x"])) :]
    call = dice.choice(
        [
            *["gelu(3 * x)", 'gelu(3 * x, approximate="tanh")', "silu(3 * x)"],
            *each("?(x, {last})", "layer_norm rms_norm"),
            *each("?(x, {last}, w, eps=0.1)", "layer_norm rms_norm"),
            *each("layer_norm(x + 9, {last}, ?)", "w,b bias=b"),
        ]
    )
    shapes.update({name: last for name in "wb" if re.search(rf"\b{name}\b", call)})
    return call.format(last=last)


def attention(dice: random.Random, shapes: Shapes) -> str:
    queries, keys = dice.choice([1, 3, 18]), dice.choice([1, 5, 35])
    width, value_width = dice.choice([(4, 4), (3, 5), (8, 2)])
    ours, theirs = dice.choice(
        [([], []), ([2], [2]), ([2, 2], [2, 2]), ([2, 2], [2, 1]), ([1, 4], [1, 2]), ([2, 1, 2],) * 2]
    )
    shapes.update(q=[*ours, queries, width], k=[*theirs, keys, width], v=[*theirs, keys, value_width])
    masks = each("attn_mask=?", "m m.detach() m.detach()>0 m.detach()>0")
    options = dice.choice([[], ["is_causal=true"], [dice.choice(masks)], [dice.choice(masks)]])
    if any("mask" in option for option in options):
        shapes["m"] = dice.choice([[queries, keys], [1, keys], [*ours[:1], *[1] * len(ours), keys]])
        shapes["m"] = [1] * (2 - len(shapes["m"])) + shapes["m"]
    options += ["scale=0.3"] * dice.randint(0, 1) + ["enable_gqa=true"] * (4 in ours)
    return f"scaled_dot_product_attention({', '.join(['q', 'k', 'v', *options])})"


def convolution(dice: random.Random, shapes: Shapes) -> str:
    groups, each_in, each_out = (dice.randint(1, most) for most in (3, 2, 2))
    kernel, stride, dilation = ([dice.randint(1, 3) for _ in "yx"] for _ in range(3))
    shapes["x"] = [dice.randint(1, 2), groups * each_in, dice.randint(2, 7), dice.randint(2, 7)]
    shapes["b"] = [groups * each_out]
    options = f"stride={stride}, padding={[dice.randint(0, 2) for _ in 'yx']}, groups={groups}"
    if dice.random() < 0.35:
        shapes["w"] = [groups * each_in, each_out, *kernel]
        dilation = dice.choice([[1, 1], dilation])
        extra = [dice.randrange(max(it)) for it in zip(stride, dilation, strict=True)]
        return f"conv_transpose2d(x, w, b, {options}, output_padding={extra}, dilation={dilation})"
    shapes["w"] = [groups * each_out, each_in, *kernel]
    return f"conv2d(x, w, b, {options}, dilation={dice.choice([1, dilation, dilation])})"


def resizing(dice: random.Random, shapes: Shapes) -> str:
    axes = dice.choice([1, 2, 2, 2, 3])
    shapes["x"] = [dice.randint(1, 2), 2, *(dice.randint(1, 5) for _ in range(axes))]
    sizes = [f"size={[dice.randint(1, 7) for _ in range(axes)]}", "4"]
    size = dice.choice([*sizes, *each("scale_factor=?", "2 2 3 0.5 1.7")])
    blend = f'mode="{["linear", "bilinear", "trilinear"][axes - 1]}"'
    mode = dice.choice(['mode="nearest"', blend, f"{blend}, align_corners=true"])
    return f"interpolate(x, {size}, {mode})"


def group_norm(dice: random.Random, shapes: Shapes) -> str:
    shapes["x"] = [2, 6, *dice.choice([[], [3], [2, 3]])]
    rest = dice.choice(["", ", w, b", ", w, b"])
    shapes.update({name: [6] for name in "wb" if rest})
    return f"group_norm(x, {dice.randint(1, 3)}{rest}, eps=0.01)"


def scattering(dice: random.Random, shapes: Shapes) -> str:
    """The index may be smaller than the rest. Only where values are added may it repeat."""
    name = dice.choice(["scatter", "scatter_add", "index_add"])
    axis, count = dice.randint(0, 1), dice.randint(1, 4)
    draw = dice.sample if name == "scatter" else dice.choices
    rows = torch.tensor([draw(range(4), k=count) for _ in range(dice.randint(1, 4))])
    index = rows[0] if name == "index_add" else rows if axis else rows.T
    shapes.update(x=[4, 4], w=[4, 4])
    if name == "index_add":
        shapes["w"][axis] = count
    elif name == "scatter":
        shapes["w"] = list(index.shape)
    alpha = ", alpha=2" * (name == "index_add")
    return f"x.{name}({axis}, tensor({index.tolist()}), w{alpha})"


def conv1d(dice: random.Random, shapes: Shapes) -> str:
    groups, each_in, each_out = (dice.randint(1, most) for most in (3, 2, 2))
    shapes["x"] = [dice.randint(1, 2), groups * each_in, dice.randint(1, 9)]
    shapes.update(w=[groups * each_out, each_in, dice.randint(1, 4)], b=[groups * each_out])
    strided = f"stride={dice.randint(1, 3)}, padding={dice.randint(0, 2)}"
    sliding = dice.choice(["stride=2", 'padding="same"', strided, strided])
    return f"conv1d(x, w, b, {sliding}, dilation={dice.randint(1, 3)}, groups={groups})"


def conv1d_layer(dice: random.Random, shapes: Shapes) -> str:
    """Its channels come last, and a stride picks from the outputs of `padding="same"`."""
    groups, width, stride = dice.choice([1, 2, 4]), dice.randint(1, 4), dice.randint(1, 3)
    shapes.update(x=[2, dice.randint(1, 7), 4], w=[4, 4 // groups, width])
    options = f"dilation={dice.randint(1, 2)}, groups={groups}"
    made = f"let c = conv1d(4, 4, {width}, {options}, stride={stride}, bias=false)"
    theirs = f'conv1d(x.mT, w.detach(), {options}, padding="same").mT[:, ::{stride}]'
    return f"{{ {made}; c.weight.copy_(w.detach()); c(x) }} => {theirs}"


def reshaping(dice: random.Random, shapes: Shapes) -> str:
    """A function or a layer that works along the axes of signals."""
    shapes["x"] = [2, 4, 6]
    axis, size = dice.randint(-3, 2), [dice.randint(1, 5), dice.randint(1, 7)]
    layers = [
        *[(name, f"dim={axis}") for name in ["glu", "softmax", "log_softmax"]],
        ("leaky_relu", "negative_slope=0.3"),
        ("softplus", "beta=2.5"),
        ("flatten", "start_dim=0, end_dim=1"),
        ("unflatten", f"{axis}, [-1, 2]"),
        *[("adaptive_avg_pool2d", f"{size}")] * 3,
    ]
    name, settings = dice.choice(layers)
    call = f"{name}(x, {settings})"
    ours = "{ let n = batch_norm(4); n.training(true); n(x) }"
    norm = f"{ours} => batch_norm(x, None, None, training=True)"
    return dice.choice([call, call, f"{name}({settings})(x) => {call}", norm])


def pointwise_loss(dice: random.Random, shapes: Shapes) -> str:
    shapes["x"] = shapes["y"] = dice.choice([[5], [3, 4], [2, 1, 3]])
    start = dice.choice(
        [
            *each("?(x, y", "mse_loss l1_loss huber_loss smooth_l1_loss"),
            *each("?", "huber_loss(x,y,delta=0.5 smooth_l1_loss(x,y,beta=2 smooth_l1_loss(x,y,beta=0"),
            "binary_cross_entropy_with_logits(x, sigmoid(y)",
            "binary_cross_entropy(sigmoid(x), sigmoid(y)",
            "binary_cross_entropy(x.clamp(-0.1, 0.9).relu(), y.detach().clamp(0, 1)",
            "kl_div(log_softmax(x, -1), softmax(y, -1)",
            "kl_div(x, y.detach().relu()",
            "kl_div(x, y, log_target=true",
        ]
    )
    reductions = REDUCTIONS + [', reduction="batchmean"'] * ("kl_div" in start)
    return f"{start}{dice.choice(reductions)})"


def class_loss(dice: random.Random, shapes: Shapes) -> str:
    shapes["x"] = dice.choice([[4, 3], [2, 3, 4]])
    labels = torch.tensor([0, *dice.choices([0, 1, 2, -100], k=7)])
    labels = labels[:4] if len(shapes["x"]) == 2 else labels.reshape(2, 4)
    name, more = dice.choice(
        [("nll_loss", ""), ("cross_entropy", ""), ("cross_entropy", ", label_smoothing=0.2")]
    )
    return f"{name}(x, tensor({labels.tolist()}){more}{dice.choice(REDUCTIONS)})"


def distance(dice: random.Random, shapes: Shapes) -> str:
    shapes.update(x=[2, 3, 4], y=dice.choice([[3, 4], [2, 1, 4], [2, 3, 4]]))
    return dice.choice(
        [
            *each("cdist(x, y?)", ",2 ,1 ,p=3 ,p=1.5"),
            "cdist(x, x) + y.sum()",
            *each("cosine_similarity(x, y?)", ",1 ,-1 ,dim=0"),
            "bmm(x, x.mT) + mm(x[0], x[1].T) + y.sum()",
        ]
    )
