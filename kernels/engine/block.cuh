// Combining one value from each thread of a block, or of a whole grid.
// Blocks are one-dimensional and made of whole warps, and every thread must make the call.
#pragma once
#include "numbers.cuh"

const unsigned WHOLE_WARP = 0xffffffffu;

template <bool MAX>
__device__ __forceinline__ float warp_combine(float value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        float other = __shfl_xor_sync(WHOLE_WARP, value, distance);
        value = MAX ? larger(value, other) : value + other;
    }
    return value;
}

template <bool MAX>
__device__ __forceinline__ float block_combine(float value) {
    __shared__ float of_warp[32];
    value = warp_combine<MAX>(value);
    if (blockDim.x == 32) return value;

    unsigned lane = threadIdx.x % 32;
    if (lane == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = lane < blockDim.x / 32 ? of_warp[lane] : MAX ? -infinity() : 0.0f;
    __syncthreads();  // the next call writes of_warp again
    return warp_combine<MAX>(value);
}

// Every thread gets the result.
__device__ __forceinline__ float block_sum(float value) { return block_combine<false>(value); }

__device__ __forceinline__ float block_max(float value) { return block_combine<true>(value); }

// Writes the sum of every block's `part` to *total, without a second launch: each block takes a
// ticket as it finishes, and the one with the last ticket adds up the parts, always in one order.
// *ticket is 0 before the kernel, and again after it.
__device__ __forceinline__ void grid_sum(float* total, float part, volatile float* parts,
                                         unsigned* ticket) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = part;
        __threadfence();  // whoever sees our ticket also sees our part
        is_last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last) return;

    float sum = 0.0f;
    for (unsigned k = threadIdx.x; k < gridDim.x; k += blockDim.x) sum += parts[k];
    sum = block_sum(sum);
    if (threadIdx.x == 0) *total = sum;
}
