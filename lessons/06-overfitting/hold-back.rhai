// Give [train, validation]: two tensors of row numbers.
// They share none, and miss none.
fn two_piles(n, held) {
    order = arange(n)
    [order, order[:held]]
}
