// Attention by lesson 23's kernels, for a dense layer's queries, keys and
// values. Gives the result, and its way back.
fn flash(x, heads) {
    let t = x.size(1);  let width = x.size(2) / 3 / heads
    // To [parts, batch, heads, time, width], and back.
    let apart = |y| y.reshape(len(y), t, -1, heads, width)
        .permute(2, 0, 3, 1, 4).contiguous()
    let together = |y| y.permute(1, 3, 0, 2, 4).contiguous().flatten(2)

    let a = apart(x);  let grid = [cdiv(t, 64), len(x) * heads]
    let out = room([1] + a[0].shape);  let lse = room([len(x), heads, t])
    flash_forward<width><<<grid, 64>>>(a[0], a[1], a[2], out, lse, t)
    [together(out), |dy| {
        let dout = apart(dy)
        let da = room(a.shape);  let delta = room(lse.shape)
        flash_dq<width><<<grid, 64>>>(a[0], a[1], a[2], out, dout, lse,
                                      da[0], delta, t)
        flash_dkv<width><<<grid, 64>>>(a[0], a[1], a[2], dout, lse, delta,
                                       da[1], da[2], t)
        [together(da)]
    }]
}
