// Summing with warp shuffles in place of the tree in shared memory: one barrier, not nine.
//
// Launch: up to 1024 blocks of 256 threads; then one block on `totals`.
#include "block_sum.cuh"

extern "C" __global__ void sum_shuffle(const float* in, float* totals, int n) {
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        sum += in[i];
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) totals[blockIdx.x] = sum;
}
