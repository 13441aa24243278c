fn convolve(x, weight) {
    let filters = weight.shape[0];
    let size = weight.shape[2];
    let height = x.shape[1] - size + 1;
    let width = x.shape[2] - size + 1;
    // TODO: one matrix product, then a reshape.
    zeros(filters, height, width)
}
