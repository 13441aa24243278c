// The last pass of every scan: each stretch gains the total of all the stretches before it.
//
// `scanned_totals` holds the running totals of the stretches; `stretch` is a multiple of 4.
// Launch: blocks of 256 threads, n / 4 threads or more in all, rounded up.

extern "C" __global__ void scan_add_offsets(int* out, const int* scanned_totals, int n,
                                            int stretch) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (first < stretch || first >= n) return;
    int offset = scanned_totals[first / stretch - 1];
    if (first + 4 <= n) {
        int4* place = reinterpret_cast<int4*>(out + first);
        int4 v = *place;
        *place = make_int4(v.x + offset, v.y + offset, v.z + offset, v.w + offset);
    } else {
        for (int i = first; i < n; i++) out[i] += offset;
    }
}
