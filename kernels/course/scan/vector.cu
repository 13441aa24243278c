// Running totals with four elements to a thread, which it loads at once and scans by itself.
//
// Only the threads' totals go through the shuffles.
// Launch: as scan_doubling, with one thread for every four elements.
#include "block_scan.cuh"

extern "C" __global__ void scan_vector(const int* in, int* out, int* totals, int n) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    bool whole = first + 4 <= n;
    int4 v = make_int4(0, 0, 0, 0);
    if (whole) {
        v = *reinterpret_cast<const int4*>(in + first);
    } else {
        if (first < n) v.x = in[first];
        if (first + 1 < n) v.y = in[first + 1];
        if (first + 2 < n) v.z = in[first + 2];
    }

    int own = v.x + v.y + v.z + v.w;
    v.x += block_scan(own) - own;
    v.y += v.x;
    v.z += v.y;
    v.w += v.z;

    if (whole) {
        *reinterpret_cast<int4*>(out + first) = v;
    } else {
        if (first < n) out[first] = v.x;
        if (first + 1 < n) out[first + 1] = v.y;
        if (first + 2 < n) out[first + 2] = v.z;
    }
    if (threadIdx.x == blockDim.x - 1) totals[blockIdx.x] = v.w;
}
