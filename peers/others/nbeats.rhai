// Interpretable N-BEATS: blocks explain a series by trends and then by seasons, and their forecasts add up.
B = 1024
past = 240
horizon = 48
degree = 3

fn powers(length) {
    (arange(length) / length).unsqueeze(0) ** arange(degree + 1).unsqueeze(1)
}

fn waves(length) {
    let angles = 2 * PI * outer(arange(horizon / 2), arange(length) / horizon)
    cat([cos(angles), sin(angles)])
}

fn block(width, back, ahead) {
    let layers = [linear(past, width), relu()]
    for i in 0..3 {
        layers.push(linear(width, width))
        layers.push(relu())
    }
    layers.push(linear(width, 2 * len(back)))
    #{body: sequential(layers), back: back, ahead: ahead}
}

// As in the paper, the three blocks of a stack share their weights.
stacks = [block(256, powers(past), powers(horizon)), block(2048, waves(past), waves(horizon))]

net = model(|x| {
    let rest = x
    let forecast = x[:, -1:]
    for b in stacks {
        for i in 0..3 {
            let theta = b.body(rest).chunk(2, 1)
            rest = rest - theta[0] @ b.back
            forecast = forecast + theta[1] @ b.ahead
        }
    }
    forecast
})
d = dataset(1 + rand(B * STEPS, past), 1 + rand(B * STEPS, horizon))

fn go(options) {
    // sMAPE, with no gradient through its divisor.
    options.loss = |forecast, target| 200 * (abs(forecast - target) / (abs(forecast.detach()) + abs(target))).mean()
    train(net, d, options)
}
