#pragma once
#include "warps.cuh"

// Gives every thread the sum over its block. All of them must call it.
__device__ float block_sum(float v) {
    __shared__ float of_warp[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    v = warp_sum(v);
    if (lane == 0) of_warp[warp] = v;
    __syncthreads();
    v = warp_sum(lane < blockDim.x / 32 ? of_warp[lane] : 0.0f);
    __syncthreads();
    return v;
}
