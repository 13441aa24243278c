"""Tiny YOLO, a Conformer, N-BEATS, SchNet and DeepFM, each doing the work of its script in others/."""

import math

import torch
import torch.nn.functional as F
from torch import nn

ROWS = 2_000


def leaky_unit(inputs: int, outputs: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.LeakyReLU(0.1, inplace=True))


class Yolo(nn.Module):
    """Tiny YOLO: each cell of a grid predicts two boxes and a class."""

    batch, side, grid, boxes, classes = 16, 224, 7, 2, 20

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = 3
        for outputs in [16, 32, 64, 128, 256]:
            layers += [leaky_unit(channels, outputs), nn.MaxPool2d(2)]
            channels = outputs
        layers += [leaky_unit(256, 512), leaky_unit(512, 1024)]
        self.body = nn.Sequential(*layers, nn.Conv2d(1024, 5 * self.boxes + self.classes, 1))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)

    def data(self) -> list[torch.Tensor]:
        rows = ROWS // 10
        cells = (rows, self.grid, self.grid)
        present = (torch.rand(*cells, 1) < 0.06).float()
        names = F.one_hot(torch.randint(self.classes, cells), self.classes).float()
        pictures = torch.rand(rows, 3, self.side, self.side)
        return [
            pictures.contiguous(memory_format=torch.channels_last),
            torch.cat([torch.rand(*cells, 4), present, names], -1),
        ]

    def iou(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        """A box is its centre within the cell, and then its size as a share of the picture."""
        a_centre, b_centre = a[..., :2] / self.grid, b[..., :2] / self.grid
        low = torch.maximum(a_centre - a[..., 2:] / 2, b_centre - b[..., 2:] / 2)
        high = torch.minimum(a_centre + a[..., 2:] / 2, b_centre + b[..., 2:] / 2)
        sides = (high - low).clamp(min=0)
        both = sides[..., 0] * sides[..., 1]
        return both / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - both + 1e-6)

    def forward(self, x: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        cells = self.body(x.contiguous(memory_format=torch.channels_last)).permute(0, 2, 3, 1)
        guesses = cells[..., : 5 * self.boxes].sigmoid().unflatten(-1, (self.boxes, 5))
        box, confidence = guesses[..., :4], guesses[..., 4]
        truth, present = target[..., None, :4], target[..., 4:5]
        overlap = self.iou(box.detach(), truth)
        responsible = present * F.one_hot(overlap.argmax(-1), self.boxes)
        centres = (box[..., :2] - truth[..., :2]).square().sum(-1)
        sizes = ((box[..., 2:] + 1e-6).sqrt() - truth[..., 2:].sqrt()).square().sum(-1)
        found = responsible * (5 * (centres + sizes) + (confidence - overlap).square())
        empty = 0.5 * (1 - responsible) * confidence.square()
        named = present * (cells[..., 5 * self.boxes :].softmax(-1) - target[..., 5:]).square()
        loss: torch.Tensor = (found.sum() + empty.sum() + named.sum()) / len(cells)
        return loss


def feed_forward(width: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width),
        nn.Linear(width, 4 * width),
        nn.SiLU(),
        nn.Dropout(0.1),
        nn.Linear(4 * width, width),
        nn.Dropout(0.1),
    )


class ConformerBlock(nn.Module):
    def __init__(self, width: int, heads: int, taps: int) -> None:
        super().__init__()
        self.heads = heads
        self.first = feed_forward(width)
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.conv_norm = nn.LayerNorm(width)
        self.gated = nn.Linear(width, 2 * width)
        self.depthwise = nn.Conv1d(width, width, taps, padding=taps // 2, groups=width, bias=False)
        self.batch_norm = nn.BatchNorm1d(width)
        self.pointwise = nn.Linear(width, width)
        self.second = feed_forward(width)
        self.norm = nn.LayerNorm(width)

    def attend(self, x: torch.Tensor) -> torch.Tensor:
        y = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        q, k, v = y.permute(2, 0, 3, 1, 4)
        seen = F.scaled_dot_product_attention(q, k, v, dropout_p=0.1 if self.training else 0.0)
        return F.dropout(self.out(seen.transpose(1, 2).flatten(2)), 0.1, self.training)

    def convolve(self, x: torch.Tensor) -> torch.Tensor:
        y = F.glu(self.gated(self.conv_norm(x))).transpose(1, 2)
        y = F.silu(self.batch_norm(self.depthwise(y))).transpose(1, 2)
        return F.dropout(self.pointwise(y), 0.1, self.training)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + 0.5 * self.first(x)
        x = x + self.attend(x)
        x = x + self.convolve(x)
        y: torch.Tensor = self.norm(x + 0.5 * self.second(x))
        return y


def quarter(n: int) -> int:
    return ((n - 1) // 2 - 1) // 2


class Conformer(nn.Module):
    """A Conformer that names the spoken word in one second of mel spectrogram."""

    batch, frames, mels, width, heads, taps, depth, words = 128, 101, 80, 144, 4, 31, 4, 35

    def __init__(self) -> None:
        super().__init__()
        self.subsample = nn.Sequential(
            nn.Conv2d(1, self.width, 3, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(self.width, self.width, 3, stride=2),
            nn.ReLU(inplace=True),
        )
        for layer in self.subsample:
            if isinstance(layer, nn.Conv2d):
                layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
        self.project = nn.Linear(self.width * quarter(self.mels), self.width)
        self.places = nn.Parameter(0.02 * torch.randn(quarter(self.frames), self.width))
        self.blocks = nn.Sequential(
            *(ConformerBlock(self.width, self.heads, self.taps) for _ in range(self.depth))
        )
        self.head = nn.Linear(self.width, self.words)

    def data(self) -> list[torch.Tensor]:
        return [torch.randn(ROWS, self.frames, self.mels), torch.randint(self.words, (ROWS,))]

    def forward(self, sound: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        x = self.subsample(sound.unsqueeze(1)).transpose(1, 2).flatten(2)
        x = F.dropout(self.project(x) + self.places, 0.1, self.training)
        return F.cross_entropy(self.head(self.blocks(x).mean(1)), labels)


class BasisBlock(nn.Module):
    back: torch.Tensor
    ahead: torch.Tensor

    def __init__(self, width: int, back: torch.Tensor, ahead: torch.Tensor) -> None:
        super().__init__()
        layers = [nn.Linear(back.size(1), width), nn.ReLU()]
        for _ in range(3):
            layers += [nn.Linear(width, width), nn.ReLU()]
        self.body = nn.Sequential(*layers, nn.Linear(width, 2 * len(back)))
        self.register_buffer("back", back, persistent=False)
        self.register_buffer("ahead", ahead, persistent=False)

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        back, ahead = self.body(x).chunk(2, 1)
        return back @ self.back, ahead @ self.ahead


class NBeats(nn.Module):
    """Interpretable N-BEATS: a stack of trends and one of seasons, each with shared weights."""

    batch, past, horizon, degree = 1024, 240, 48, 3

    def __init__(self) -> None:
        super().__init__()
        trend = BasisBlock(256, self.powers(self.past), self.powers(self.horizon))
        season = BasisBlock(2048, self.waves(self.past), self.waves(self.horizon))
        self.stacks = nn.ModuleList([trend, season])

    def powers(self, length: int) -> torch.Tensor:
        return (torch.arange(length) / length).pow(torch.arange(self.degree + 1).unsqueeze(1))

    def waves(self, length: int) -> torch.Tensor:
        times = torch.arange(length) / self.horizon
        angles = 2 * math.pi * torch.outer(torch.arange(self.horizon // 2), times)
        return torch.cat([angles.cos(), angles.sin()])

    def data(self) -> list[torch.Tensor]:
        return [1 + torch.rand(10 * ROWS, self.past), 1 + torch.rand(10 * ROWS, self.horizon)]

    def forward(self, x: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        rest, forecast = x, x[:, -1:]
        for block in self.stacks:
            for _ in range(3):
                back, ahead = block(rest)
                rest, forecast = rest - back, forecast + ahead
        return 200 * ((forecast - target).abs() / (forecast.detach().abs() + target.abs())).mean()


class ShiftedSoftplus(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return F.softplus(x) - math.log(2)


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), ShiftedSoftplus(), nn.Linear(hidden, outputs))


class Interaction(nn.Module):
    def __init__(self, gaussians: int, width: int) -> None:
        super().__init__()
        self.filter = two_layers(gaussians, width, width)
        self.before = nn.Linear(width, width, bias=False)
        self.after = two_layers(width, width, width)

    def forward(self, x: torch.Tensor, expanded: torch.Tensor, reach: torch.Tensor) -> torch.Tensor:
        filters = self.filter(expanded) * reach.unsqueeze(-1)
        change: torch.Tensor = self.after((filters * self.before(x).unsqueeze(1)).sum(2))
        return x + change


class SchNet(nn.Module):
    """SchNet: a molecule's energy from its atoms and their distances."""

    batch, atoms, elements, width, gaussians, cutoff, depth = 64, 29, 10, 128, 50, 5.0, 6
    centres: torch.Tensor
    others: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(self.elements, self.width)
        self.blocks = nn.ModuleList(
            Interaction(self.gaussians, self.width) for _ in range(self.depth)
        )
        self.readout = two_layers(self.width, self.width // 2, 1)
        self.spacing = self.cutoff / (self.gaussians - 1)
        centres = torch.linspace(0, self.cutoff, self.gaussians)
        self.register_buffer("centres", centres, persistent=False)
        self.register_buffer("others", 1 - torch.eye(self.atoms), persistent=False)

    def data(self) -> list[torch.Tensor]:
        """An atom is its element, or 0 for padding, and then its position."""
        real = torch.arange(self.atoms) < torch.randint(9, self.atoms + 1, (ROWS, 1))
        kinds = torch.randint(1, self.elements, (ROWS, self.atoms)) * real
        positions = 2 * torch.randn(ROWS, self.atoms, 3)
        return [torch.cat([kinds.float().unsqueeze(-1), positions], -1), torch.randn(ROWS, 1)]

    def forward(self, molecules: torch.Tensor, energies: torch.Tensor) -> torch.Tensor:
        kinds, positions = molecules[..., 0].long(), molecules[..., 1:]
        real = (kinds > 0).float()
        distances = (positions.unsqueeze(2) - positions.unsqueeze(1)).norm(dim=-1)
        offsets = (distances.unsqueeze(-1) - self.centres) / self.spacing
        expanded = torch.exp(-0.5 * offsets.square())
        fading = 0.5 * (torch.cos(distances * math.pi / self.cutoff) + 1)
        reach = fading * (distances < self.cutoff) * self.others * real.unsqueeze(1)
        x = self.table(kinds)
        for block in self.blocks:
            x = block(x, expanded, reach)
        return F.mse_loss((self.readout(x) * real.unsqueeze(-1)).sum(1), energies)


class DeepFm(nn.Module):
    """DeepFM: a factorization machine and a deep net share their embeddings, to predict clicks."""

    batch, fields, values, width, hidden = 4096, 39, 25_000, 16, 400
    offsets: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("offsets", self.values * torch.arange(self.fields), persistent=False)
        self.weights = nn.Embedding(self.fields * self.values, 1)
        self.factors = nn.Embedding(self.fields * self.values, self.width)
        nn.init.normal_(self.weights.weight, std=0.01)
        nn.init.normal_(self.factors.weight, std=0.01)
        self.deep = nn.Sequential(
            self.unit(self.fields * self.width),
            self.unit(self.hidden),
            self.unit(self.hidden),
            nn.Linear(self.hidden, 1),
        )

    def unit(self, inputs: int) -> nn.Module:
        return nn.Sequential(
            nn.Linear(inputs, self.hidden), nn.BatchNorm1d(self.hidden), nn.ReLU(), nn.Dropout(0.2)
        )

    def data(self) -> list[torch.Tensor]:
        """Low values are the common ones, and a quarter of the rows are clicks."""
        rows = 50 * ROWS
        x = (self.values * torch.rand(rows, self.fields).pow(4)).long()
        return [x, (torch.rand(rows, 1) < 0.25).float()]

    def forward(self, x: torch.Tensor, clicks: torch.Tensor) -> torch.Tensor:
        ids = x + self.offsets
        v = self.factors(ids)
        pairs = 0.5 * (v.sum(1).square() - v.square().sum(1)).sum(1, keepdim=True)
        scores = self.weights(ids).sum(1) + pairs + self.deep(v.flatten(1))
        return F.binary_cross_entropy_with_logits(scores, clicks)


MODELS: dict[str, type[nn.Module]] = {
    "yolo": Yolo,
    "conformer": Conformer,
    "nbeats": NBeats,
    "schnet": SchNet,
    "deepfm": DeepFm,
}
