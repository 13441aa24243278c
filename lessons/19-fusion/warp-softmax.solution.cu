#include "warps.cuh"  // the helpers that your file came with

__global__ void softmax_warp(const float* x, float* y, int rows,
                             int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row >= rows) return;
    x += row * columns;  // x[c] and y[c] are now in this warp's row
    y += row * columns;
    // Lower than any score, so a lane with no column changes nothing.
    float top = -INFINITY, sum = 0.0f;
    // The lanes read 32 neighbouring floats at each turn: four sectors.
    for (int c = lane; c < columns; c += 32) top = fmaxf(top, x[c]);
    // All lanes must subtract the same top, or their terms cannot be added.
    top = warp_max(top);
    for (int c = lane; c < columns; c += 32) sum += expf(x[c] - top);
    sum = warp_sum(sum);
    for (int c = lane; c < columns; c += 32) y[c] = expf(x[c] - top) / sum;
}
