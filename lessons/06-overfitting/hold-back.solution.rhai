fn two_piles(n, held) {
    order = randperm(n)
    [order[held:], order[:held]]
}
