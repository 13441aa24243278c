#include "blocks.cuh"  // the helpers that your file came with

__global__ void norm_backward(const float* y, const float* scales,
                              const float* dy, float* dx, int columns) {
    int row = blockIdx.x, i = row * columns + threadIdx.x;
    bool inside = threadIdx.x < columns;
    // Each is used twice, so keep it. Spare threads stay for the barriers.
    float out = inside ? y[i] : 0.0f;
    float slope = inside ? dy[i] : 0.0f;
    // The part of dy that would move the whole row, which centring undoes.
    float shift = block_sum(slope) / columns;
    // The part that would stretch the row, which the scale undoes.
    float stretch = block_sum(slope * out) / columns;
    if (inside) dx[i] = scales[row] * (slope - shift - out * stretch);
}
