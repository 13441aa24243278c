// Filling an array: with one value, with a ramp, or with random numbers. One thread an element.
#include "random.cuh"

extern "C" __global__ void fill(float* out, float value, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = value;
}

extern "C" __global__ void fill_ramp(float* out, float start, float step, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = start + step * i;
}

extern "C" __global__ void fill_uniform(float* out, Draw draw, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = uniform(draw, i);
}

// The Box-Muller transform: a random radius and a random angle make a normal number.
extern "C" __global__ void fill_normal(float* out, Draw draw, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float radius = sqrtf(-2.0f * logf(1.0f - uniform(draw, 2ull * i)));
    out[i] = radius * cosf(6.28318531f * uniform(draw, 2ull * i + 1));
}
