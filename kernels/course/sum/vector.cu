// Summing with 16-byte loads, which keep enough data in flight to saturate memory.
//
// Launch: up to 1024 blocks of 256 threads; then one block on `totals`.
#include "block_sum.cuh"

extern "C" __global__ void sum_vector(const float* __restrict__ in, float* totals, int n) {
    const float4* fours = reinterpret_cast<const float4*>(in);
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0.0f;
#pragma unroll 4
    for (int i = thread; i < n / 4; i += gridDim.x * blockDim.x) {
        float4 v = fours[i];
        sum += (v.x + v.y) + (v.z + v.w);
    }
    // Up to three floats are left over at the end.
    if (thread < n % 4) sum += in[n - 1 - thread];

    sum = block_sum(sum);
    if (threadIdx.x == 0) totals[blockIdx.x] = sum;
}
