// One step of the perceptron rule. x is one example, and target is 0 or 1.
fn update(w, b, x, target, rate) {
    let output = if x @ w + b > 0 { 1 } else { 0 };
    let error = target - output;
    [w + rate * error * x, b + rate * error]
}
