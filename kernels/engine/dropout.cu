// Zeroes each value with probability p and scales up the rest. The mask is kept for the gradient.
#include "random.cuh"

extern "C" __global__ void dropout(float* __restrict__ y, float* __restrict__ mask,
                                   const float* __restrict__ x, Draw draw, float p, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float factor = uniform(draw, i) < p ? 0.0f : 1.0f / (1.0f - p);
    mask[i] = factor;
    y[i] = x[i] * factor;
}
