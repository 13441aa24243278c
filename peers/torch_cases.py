#!/usr/bin/env python3
"""Random programs for `tests/pytorch.rs`, each with what PyTorch makes of it.

Usage: torch_cases.py expressions|optimizers|transformers|pictures|signals|losses SEED COUNT

Prints one JSON line a case: a `script` for `learn`, the lines that it must print as `expected`
(text, or a list of numbers), and a relative `tolerance` for the numbers.
"""

import contextlib
import json
import random
import re
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any

import torch
import torch_calls as calls
from torch_calls import each

Case = dict[str, Any]

TYPES = {
    "bool": torch.bool,
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}

# Each is written as in `learn`, and after `=>` as in PyTorch if that differs. {a} and {b} are
# tensors, {d} is an axis of {a}, {i} a position, {n} a number, {k} a truth value and {t} a type.
OPERATIONS = [
    *each("{a}.?()", "relu sigmoid tanh exp log log2 log10 sqrt rsqrt erf square reciprocal"),
    *each("{a}.?()", "sin cos abs sign neg floor ceil round sum mean max min var std norm"),
    *each("{a} ? {b}", "+ - * / + - * / % ** @ < <= > == !="),
    *each("{a} ? {n}", "+ - * / % ** > >= =="),
    *each("{n} ? {a}", "+ - * /"),
    *each("({a} > {n}) ? ({b} < 1)", "& | ^ *"),
    *each("{a}.?({d}, keepdim={k})", "sum mean amax amin var std logsumexp argmax argmin"),
    *each("({a} > {n}).?({d})", "all any sum"),
    *each("{a}.?({d})", "softmax log_softmax cumsum cumprod unsqueeze squeeze flip"),
    *each("{a}.norm(p=?, dim={d})", "0.5 1 2 3 INF -INF"),
    *["{a}.to({t})"] * 16,
    "!({a} > {n}) => ~({a} > {n})",
    "{a}.max({d}) => {a}.max({d}).values",
    "{a}.min({d}) => {a}.min({d}).values",
    "{a}.var({d}, unbiased=false)",
    "{a}.std({d}, correction=0)",
    "{a}.sum([0, -1])",
    "{a}.sort({d}, {k}).values => {a}.sort(dim={d}, descending={k}, stable=True).values",
    "{a}.argsort({d}) => {a}.argsort(dim={d}, stable=True)",
    "{a}.clamp(-1, 1)",
    *each("?({a})", "softplus logsigmoid elu"),
    "elu({a}, alpha=0.5)",
    "normalize({a}, dim={d})",
    "normalize({a}, p=1, dim={d}, eps=0.6)",
    "{a}.diff(dim={d})",
    "{a}.diff(2, {d}, prepend={a})",
    "{a}.unbind({d})[{i}]",
    "{a}.repeat_interleave(2, {d})",
    "{a}.repeat_interleave(tensor([2, 0, 1]).to(i64), dim={d})",
    "{a}.scatter({d}, {a}.argmax({d}, true), 1)",
    "{a}.scatter({d}, {a}.argmin({d}, true), {a}.sum({d}, true))",
    "{a}.scatter_add({d}, ({a} > {n}).to(i64), {a})",
    "leaky_relu({a}, 0.25)",
    "maximum({a}, {b})",
    "minimum({a}, {b})",
    "where({a} > {n}, {a}, {b})",
    "{a}.masked_fill({a} < {n}, 1)",
    "{a}.transpose(0, {d})",
    "{a}.mT",
    "{a}.flatten()",
    "{a}.reshape(2, -1)",
    "{a}.repeat(2, 1, 2)",
    "{a}.roll({i}, {d})",
    "{a}.tril({i})",
    "{a}.clone()",
    "cat([{a}, {b}], {d})",
    "stack([{a}, {b}], {d})",
    "pad({a}, [1, 2])",
    "{a}[{i}]",
    "{a}[:, {i}]",
    "{a}[{i}:]",
    "{a}[..., ::2]",
    "{a}[:{i}, None]",
    "{a}[[{i}, 0, -1]]",
    "{a}[:, [{i}, -1]]",
    "{a}[[0, -1], [{i}, 1]]",
    "{a}[{a} > {n}]",
    "{a}[({a} > -1) * ({a} < 2)]",
    "{a}[({a} > {n}).clone()]",
    "{a}[:, {a}.sum(0) > {n}]",
    "{a}[{b}.argmax(-1, true)]",
    *each(
        "{{ let c = {a}.detach().clone(); c[?] = 1; c }} => with_ones({a}, at[?])",
        "{i} :,{i} ...,::2 [{i},-1] [0,-1],[{i},1] {a}>{n} ({a}>-1)*({a}<2)",
    ),
    "{a}.gather({d}, {a}.argmin({d}, true))",
    "mse_loss({a}, {a}.flip(0) * {n})",
    "binary_cross_entropy_with_logits({a}, {a}.flip(0).sigmoid())",
    "cross_entropy({a}, {a}.flip(0).argmax(1), dim=1) => cross_entropy({a}, {a}.flip(0).argmax(1))",
    "cross_entropy({a}[:2].flatten(1), tensor([-100, 1]).to(i64), label_smoothing=0.25)",
]


class Subscript:
    """`at[1:3]` is the index itself."""

    def __getitem__(self, index: Any) -> Any:
        return index


def with_ones(tensor: torch.Tensor, index: Any) -> torch.Tensor:
    copy = tensor.detach().clone()
    copy[index] = 1
    return copy


NAMES: dict[str, Any] = {
    **vars(torch),
    **vars(torch.nn.functional),
    **TYPES,
    "at": Subscript(),
    "with_ones": with_ones,
    "true": True,
    "false": False,
    "INF": float("inf"),
}
SHAPES = [[3], [4], [2, 3], [3, 4], [3, 1], [4, 3], [2, 3, 4], [2, 1, 3]]
NEEDS_AXES = ["{d}", "[", "mT", "flip", "<", ">"]
# How far rounding may move each step, and how far two results may differ.
FINE, COARSE = (1e-6, 1e-4), (4e-3, 0.1)


def quarters(dice: random.Random, shape: list[int]) -> Any:
    """Nested lists of numbers that floats hold exactly, with some ties and zeros."""
    if not shape:
        return dice.randint(-8, 8) / 4
    return [quarters(dice, shape[1:]) for _ in range(shape[0])]


def numbers(tensor: torch.Tensor) -> list[float]:
    values: list[float] = tensor.detach().double().flatten().tolist()
    return values


def show(name: str) -> str:
    return f'print({name}.detach().to("f64").flatten().tolist())'


@dataclass
class Step:
    ours: str
    theirs: str
    operands: list[str]


@dataclass
class Program:
    """Parameters `p0`, `p1`, ..., and steps that compute `t0`, `t1`, ... from them."""

    parameters: dict[str, Any]
    steps: list[Step] = field(default_factory=list)

    def values(self, noise: float = 0.0) -> dict[str, torch.Tensor]:
        """Every variable. With `noise`, those that were rounded are off by about that share."""
        found = {name: torch.tensor(it, requires_grad=True) for name, it in self.parameters.items()}
        rounded: set[str] = set()
        for index, step in enumerate(self.steps):
            value = eval(step.theirs, NAMES, found)
            if value.is_floating_point():
                is_exact = bool((value * 1024 == (value * 1024).round()).all())
                # A root of a sum of powers may come out round by luck.
                if not is_exact or "norm" in step.theirs or rounded.intersection(step.operands):
                    rounded.add(f"t{index}")
                    if noise:
                        value = value + noise * (value.abs().detach() + 1) * torch.randn_like(value)
            found[f"t{index}"] = value
        return found

    def results(self, noise: float = 0.0) -> list[list[float]]:
        """The last variable, then each parameter's gradient if there are any."""
        found = self.values(noise)
        last = found[f"t{len(self.steps) - 1}"]
        if not last.requires_grad:
            return [numbers(last)]
        weights = torch.arange(last.numel(), dtype=torch.float32).cos()
        (last.flatten() * weights).sum().backward()
        leaves = [found[name] for name in self.parameters]
        gradients = [torch.zeros_like(it) if it.grad is None else it.grad for it in leaves]
        return [numbers(it) for it in [last, *gradients]]

    def grow(self, dice: random.Random) -> None:
        """Adds a step on the latest variable, if PyTorch takes the one that is drawn."""
        found = self.values()
        a, b = list(found)[-1], dice.choice(list(found))
        rank, kind = found[a].dim(), dice.choice(list(TYPES))
        operation = dice.choice(OPERATIONS)
        # A single number has no axes here, and comparing two gives no tensor.
        if rank == 0 and any(part in operation for part in NEEDS_AXES):
            return
        if rank == 1 and "sum(0) >" in operation:
            return
        fields = {
            "a": a,
            "b": b,
            "d": dice.randrange(-rank, rank) if rank else 0,
            "i": dice.randint(-2, 2),
            "n": dice.choice([0, 1, 2, 3, 0.5, 1.5]),
            "k": dice.choice(["true", "false"]),
        }
        ours, _, theirs = operation.partition(" => ")
        step = Step(
            ours.replace("i64", '"i64"').format(t=f'"{kind}"', **fields),
            (theirs or ours).format(t=kind, **fields),
            [a, b] if "{b}" in operation else [a],
        )
        try:
            value = eval(step.theirs, NAMES, found)
        except (RuntimeError, IndexError, ValueError, TypeError):
            return
        is_plain = value.dim() == 0 and not value.is_floating_point() and "sum" not in operation
        # C leaves it open what a float outside an integer type's range becomes.
        is_undefined = "{t}" in operation and kind == "u8" and bool((found[a] < 0).any())
        is_tame = 0 < value.numel() <= 200 and all(abs(it) < 120 for it in numbers(value))
        # Here the sum of two masks counts, and an integer's negative power is an error.
        adds_masks = "+" in operation and value.dtype == torch.bool
        inverts = "** {b}" in operation and not value.is_floating_point() and (found[b] < 0).any()
        # PyTorch wraps a limit that the type cannot hold, where here the type widens.
        wraps = "clamp" in operation and value.dtype == torch.uint8
        if is_tame and not (is_plain or is_undefined or adds_masks or inverts or wraps):
            self.steps.append(step)

    def case(self) -> Case | None:
        """None if rounding could change the answer, as it can at a tie or a jump."""
        found = self.values()
        is_coarse = any(it.dtype in (torch.float16, torch.bfloat16) for it in found.values())
        noise, tolerance = COARSE if is_coarse else FINE
        try:
            exact, *others = [self.results(it) for it in [0.0, noise, noise, noise]]
        except (RuntimeError, IndexError, ValueError):
            return None
        pairs = (pair for other in others for pair in zip(exact, other, strict=True))
        if not all(agree(a, b, tolerance / 2) for a, b in pairs):
            return None
        return self.described(exact, tolerance)

    def described(self, exact: list[list[float]], tolerance: float) -> Case:
        name = f"t{len(self.steps) - 1}"
        last = self.values()[name]
        lines = [f"{it} = param({values})" for it, values in self.parameters.items()]
        lines += [f"t{index} = {step.ours}" for index, step in enumerate(self.steps)]
        lines += [f"print({name}.dtype, {name}.shape)", show(name)]
        if last.requires_grad:
            lines.append(f"({name}.flatten() * cos(arange({last.numel()}))).sum().backward()")
            for it in self.parameters:
                lines += [f"g = if {it}.grad == () {{ 0 * {it} }} else {{ {it}.grad }}", show("g")]
        kind = next(name for name, dtype in TYPES.items() if dtype == last.dtype)
        expected = [f"{kind} {list(last.shape)}", *exact]
        return {"script": "; ".join(lines), "expected": expected, "tolerance": tolerance}


def agree(a: list[float], b: list[float], tolerance: float) -> bool:
    """Whether two results are finite, and within the tolerance of each other."""
    close = (abs(x - y) <= tolerance * (1 + abs(x)) for x, y in zip(a, b, strict=False))
    return len(a) == len(b) and all(close)


def expression(dice: random.Random) -> Case:
    while True:
        shape = dice.choice(SHAPES)
        shapes = [dice.choice([shape, shape[-1:], dice.choice(SHAPES)]), shape]
        program = Program({f"p{k}": quarters(dice, it) for k, it in enumerate(shapes)})
        length = dice.randint(1, 5)
        while len(program.steps) < length:
            program.grow(dice)
        if case := program.case():
            return case


# Ours, PyTorch's class, and the options that it needs to be the same.
OPTIMIZERS: list[tuple[str, str, dict[str, Any]]] = [
    ("sgd", "SGD", {}),
    ("momentum", "SGD", {"momentum": 0.9}),
    ("nesterov", "SGD", {"momentum": 0.9, "nesterov": True}),
    ("adagrad", "Adagrad", {}),
    ("adadelta", "Adadelta", {}),
    ("rmsprop", "RMSprop", {}),
    ("adam", "Adam", {}),
    ("adamw", "AdamW", {}),
]
OPTIONS: dict[str, dict[str, float]] = {
    "SGD": {"momentum": 0.5},
    "Adagrad": {"eps": 0.01},
    "Adadelta": {"rho": 0.8, "eps": 0.001},
    "RMSprop": {"alpha": 0.9, "eps": 0.01},
    "Adam": {"beta1": 0.8, "beta2": 0.95, "eps": 0.01},
    "AdamW": {"beta1": 0.8, "beta2": 0.95, "eps": 0.01},
}


def optimizer(dice: random.Random, number: int) -> Case:
    """Three parameters take twelve steps. The first takes all, one skips some, one starts late."""
    ours, theirs, fixed = OPTIMIZERS[number % len(OPTIMIZERS)]
    choices = {**OPTIONS[theirs], "weight_decay": 0.1}
    is_default = number < len(OPTIMIZERS)
    options = {name: it for name, it in choices.items() if not is_default and dice.random() < 0.6}
    given: dict[str, Any] = {**fixed, **options}
    if theirs.startswith("Adam"):
        given["betas"] = (given.pop("beta1", 0.9), given.pop("beta2", 0.999))
    starts = [quarters(dice, shape) for shape in [[3], [2, 2], [1]]]
    weights = [torch.tensor(start, requires_grad=True) for start in starts]
    reference = getattr(torch.optim, theirs)(weights, lr=0.05, **given)

    written = "".join(f", {name}={it}" for name, it in options.items())
    lines = [f"w = {starts}.map(|start| param(start))", f"opt = {ours}(0.05{written})"]
    for step in range(12):
        used = [k for k, takes in enumerate([True, dice.random() < 0.5, step >= 8]) if takes]
        loss = " + ".join(f"((w[{k}] - {dice.choice([3, -3])}) ** 2).sum()" for k in used)
        reference.zero_grad()
        eval(loss, {"w": weights}).backward()
        reference.step()
        lines += ["zero_grad(w)", f"({loss}).backward()", "opt.step(w)"]
    lines += [f"print(w[{k}].detach().flatten().tolist())" for k in range(len(weights))]
    expected = [numbers(weight) for weight in weights]
    return {"script": "; ".join(lines), "expected": expected, "tolerance": 2e-5}


def transformer(dice: random.Random, number: int) -> Case:
    """One part of a transformer: its value, and the gradients of all its tensors."""
    shapes: dict[str, list[int]] = {}
    call = (calls.attention if number % 2 else calls.layer)(dice, shapes)
    kind = dice.choice(["f32", "f32", "f32", "f32", "f64", "bf16"])
    program = Program({name: quarters(dice, shape) for name, shape in shapes.items()})
    ours = re.sub(rf"\b({'|'.join(shapes)})\b", rf'\1.to("{kind}")', call)
    program.steps.append(Step(ours, ours.replace(f'"{kind}"', kind), []))
    return program.described(program.results(), 0.05 if kind == "bf16" else 2e-4)


FAMILIES: dict[str, list[calls.Draw]] = {
    "pictures": [*[calls.convolution] * 3, calls.resizing, calls.group_norm, calls.scattering],
    "signals": [calls.conv1d, calls.conv1d_layer, calls.conv1d, calls.reshaping],
    "losses": [calls.pointwise_loss, calls.class_loss, calls.pointwise_loss, calls.distance],
}


def operation(dice: random.Random, draw: calls.Draw) -> Case:
    """One operation whose sizes PyTorch takes: its value, and the gradients of all its tensors."""
    while True:
        shapes: dict[str, list[int]] = {}
        ours, _, theirs = draw(dice, shapes).partition(" => ")
        program = Program({name: quarters(dice, shape) for name, shape in shapes.items()})
        program.steps.append(Step(ours, theirs or ours, []))
        with contextlib.suppress(RuntimeError):
            if all(results := program.results()):
                return program.described(results, 2e-4)


def main() -> None:
    kind, seed, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    dice = random.Random(seed)
    for number in range(count):
        if family := FAMILIES.get(kind):
            case = operation(dice, family[number % len(family)])
        else:
            draw = {"optimizers": optimizer, "transformers": transformer}.get(kind)
            case = draw(dice, number) if draw else expression(dice)
        print(json.dumps(case))


if __name__ == "__main__":
    main()
