// Running totals by warp shuffles: one barrier in place of seventeen.
//
// Launch: as scan_doubling.
#include "block_scan.cuh"

extern "C" __global__ void scan_shuffle(const int* in, int* out, int* totals, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int running = block_scan(i < n ? in[i] : 0);
    if (i < n) out[i] = running;
    if (threadIdx.x == blockDim.x - 1) totals[blockIdx.x] = running;
}
