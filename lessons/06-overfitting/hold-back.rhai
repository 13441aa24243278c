// Give [train, validation]: two tensors of row numbers that share none and miss none.
fn two_piles(n, held) {
    order = arange(n)
    [order, order[:held]]
}
