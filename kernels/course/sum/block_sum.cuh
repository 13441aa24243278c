// The sum of one value from each thread of a block, by warp shuffles.
#pragma once

// A shuffle reads another lane's register, with no memory between. Lane 0 gets the sum.
__device__ __forceinline__ float warp_sum(float value) {
    for (int gap = 16; gap > 0; gap /= 2) {
        value += __shfl_down_sync(0xffffffff, value, gap);
    }
    return value;
}

// Thread 0 gets the sum. Every thread must call this, in a block made of whole warps.
__device__ __forceinline__ float block_sum(float value) {
    __shared__ float warp_totals[32];
    int lane = threadIdx.x % 32;
    int warp = threadIdx.x / 32;

    value = warp_sum(value);
    if (lane == 0) warp_totals[warp] = value;
    __syncthreads();

    if (warp == 0) value = warp_sum(lane < blockDim.x / 32 ? warp_totals[lane] : 0.0f);
    return value;
}
