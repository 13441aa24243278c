// SchNet: a molecule's energy from its atoms and their distances, by continuous-filter convolutions.
B = 64
atoms = 29
elements = 10
width = 128
gaussians = 50
cutoff = 5.0
depth = 6

fn shifted_softplus(x) { softplus(x) - log(2.0) }

fn interaction() {
    #{
        filter: sequential([linear(gaussians, width), |x| shifted_softplus(x), linear(width, width)]),
        before: linear(width, width, bias=false),
        after: sequential([linear(width, width), |x| shifted_softplus(x), linear(width, width)]),
    }
}

table = embedding(elements, width)
blocks = []
for i in 0..depth { blocks.push(interaction()) }
readout = sequential([linear(width, width / 2), |x| shifted_softplus(x), linear(width / 2, 1)])
centres = linspace(0, cutoff, gaussians)
spacing = cutoff / (gaussians - 1)
others = 1 - eye(atoms)

// An atom is its element, or 0 for padding, and then its position.
net = model(|molecules| {
    let kinds = molecules[..., 0].to("i64")
    let positions = molecules[..., 1:]
    let real = float(kinds > 0)
    let distances = (positions.unsqueeze(2) - positions.unsqueeze(1)).norm(dim=-1)
    let expanded = exp(-0.5 * square((distances.unsqueeze(-1) - centres) / spacing))
    let reach = 0.5 * (cos(distances * PI / cutoff) + 1) * (distances < cutoff) * others * real.unsqueeze(1)
    let x = table(kinds)
    for b in blocks {
        let filters = b.filter(expanded) * reach.unsqueeze(-1)
        x = x + b.after((filters * b.before(x).unsqueeze(1)).sum(2))
    }
    (readout(x) * real.unsqueeze(-1)).sum(1)
})

n = B * STEPS
kinds = randint(1, elements, [n, atoms]) * (arange(atoms) < randint(9, atoms + 1, [n, 1]))
d = dataset(cat([float(kinds).unsqueeze(-1), 2 * randn(n, atoms, 3)], -1), randn(n, 1))

fn go(options) {
    options.loss = "mse"
    train(net, d, options)
}
