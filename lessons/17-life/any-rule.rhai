// One generation under any rule.
// `born` and `stays` are lists of neighbour counts.
fn evolve(board, born, stays) {
    let n = neighbours(board);
    let next = board * 0;
    // TODO: mark the cells that are born, and those that stay alive.
    next
}
