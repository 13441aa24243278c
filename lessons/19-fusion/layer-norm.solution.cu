#include "blocks.cuh"  // the helpers that your file came with

__global__ void norm_forward(const float* x, float* y, float* scales,
                             int columns) {
    int row = blockIdx.x, i = row * columns + threadIdx.x;
    bool inside = threadIdx.x < columns;
    // A spare thread must reach the barriers, so it stays and brings a zero.
    float value = inside ? x[i] : 0.0f;
    float mean = block_sum(value) / columns;
    // Centre before squaring, or a large mean swamps the variance. A spare
    // thread brings a zero again, and not minus the mean.
    float centred = inside ? value - mean : 0.0f;
    float scale = rsqrtf(block_sum(centred * centred) / columns + 1e-5f);
    if (inside) y[i] = centred * scale;
    // Every thread has the same scale, so one store is enough.
    if (threadIdx.x == 0) scales[row] = scale;
}
