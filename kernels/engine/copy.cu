// Copies between two layouts of one shape. Transposing, slicing and joining all come down to this.
#include "walk.cuh"

extern "C" __global__ void copy(float* __restrict__ out, const float* __restrict__ in,
                                const Walk walk, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Places at = locate(walk, i);
    out[at.first] = in[at.second];
}
