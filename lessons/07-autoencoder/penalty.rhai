fn sparse_loss(x, code, drawing, price) {
    mse(drawing, x)
}
