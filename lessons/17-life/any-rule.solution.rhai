// One generation under any rule.
// `born` and `stays` are lists of neighbour counts.
fn evolve(board, born, stays) {
    let n = neighbours(board);
    let next = board * 0;
    for count in born { next = next | (!board & (n == count)) }
    for count in stays { next = next | (board & (n == count)) }
    next
}
