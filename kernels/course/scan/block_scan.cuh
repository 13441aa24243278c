// The running total of one value from each thread of a block, by warp shuffles.
#pragma once

// Doubling, within a warp and in registers.
__device__ __forceinline__ int warp_scan(int value) {
    int lane = threadIdx.x % 32;
    for (int gap = 1; gap < 32; gap *= 2) {
        int earlier = __shfl_up_sync(0xffffffff, value, gap);
        if (lane >= gap) value += earlier;
    }
    return value;
}

// The sum of this thread's value and all before it. Every thread of the block must call this.
__device__ __forceinline__ int block_scan(int value) {
    __shared__ int warp_totals[32];
    int warp = threadIdx.x / 32;

    value = warp_scan(value);
    if (threadIdx.x % 32 == 31) warp_totals[warp] = value;
    __syncthreads();

    for (int earlier = 0; earlier < warp; earlier++) value += warp_totals[earlier];
    return value;
}
