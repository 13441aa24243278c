// Every lane gets the sum, or the top, of its warp's values.
#pragma once

__device__ float warp_sum(float v) {
    for (int gap = 16; gap > 0; gap /= 2)
        v += __shfl_xor_sync(0xffffffff, v, gap);
    return v;
}

__device__ float warp_max(float v) {
    for (int gap = 16; gap > 0; gap /= 2)
        v = fmaxf(v, __shfl_xor_sync(0xffffffff, v, gap));
    return v;
}
