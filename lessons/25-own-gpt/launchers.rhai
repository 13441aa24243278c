// The grids of the products.
fn squares(rows, columns) { [cdiv(columns, 128), cdiv(rows, 128)] }
fn like(x, columns) { room([len(x), x.size(1), columns]) }

fn times_transpose(a, b) {
    let c = like(a, len(b));  let grid = squares(rows(a), len(b))
    dense_dx<<<grid, 128>>>(a, b, c, rows(a), len(b), b.size(1));  c
}

// 396 is three blocks for each multiprocessor of an H100.
fn transpose_times(a, b) {
    let m = a.size(-1);  let n = b.size(-1);  let grid = squares(m, n)
    grid.push(min(max(396 / grid[0] / grid[1], 1), cdiv(rows(a), 128)))
    let c = zeroed([m, n])
    dense_dw<<<grid, 128>>>(a, b, c, rows(a), m, n);  c
}
