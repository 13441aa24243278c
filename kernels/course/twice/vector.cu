// Doubling, four integers to a thread: one 16-byte load keeps four times the data in flight.
//
// Launch: blocks of 256 threads, n / 4 threads or more in all, rounded up.

extern "C" __global__ void twice_vector(const int* in, int* out, int n) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (first + 4 <= n) {
        int4 v = *reinterpret_cast<const int4*>(in + first);
        *reinterpret_cast<int4*>(out + first) = make_int4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
    } else {
        for (int i = first; i < n; i++) out[i] = 2 * in[i];
    }
}
