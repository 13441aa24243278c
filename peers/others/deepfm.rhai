// DeepFM: will this advertisement be clicked? A factorization machine and a deep net share their embeddings.
B = 4096
fields = 39
values = 25_000
width = 16
hidden = 400

fn unit(inputs) {
    sequential([linear(inputs, hidden), batch_norm(hidden), relu(), dropout(0.2)])
}

// Each field has its own stretch of the tables.
offsets = values * arange(fields, dtype="i64")
weights = embedding(fields * values, 1, std=0.01)
factors = embedding(fields * values, width, std=0.01)
deep = sequential([unit(fields * width), unit(hidden), unit(hidden), linear(hidden, 1)])

net = model(|x| {
    let ids = x + offsets
    let v = factors(ids)
    let pairs = 0.5 * (square(v.sum(1)) - square(v).sum(1)).sum(1, keepdim=true)
    weights(ids).sum(1) + pairs + deep(v.flatten(1))
})

// Low values are the common ones, and a quarter of the rows are clicks.
n = B * STEPS
d = dataset((values * rand(n, fields) ** 4).to("i64"), float(rand(n, 1) < 0.25))

fn go(options) {
    options.loss = "logistic"
    train(net, d, options)
}
