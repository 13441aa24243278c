fn redraw_error(x, encode, decode) {
    code = relu(x @ encode)
    drawing = sigmoid(code @ decode)
    mse(drawing, x)
}
