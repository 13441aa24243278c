#include <cfloat>

#include "warps.cuh"  // the helpers that your file came with

__global__ void softmax_online(const float* x, float* y, int rows,
                               int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row >= rows) return;
    x += row * columns;
    y += row * columns;
    float top = -FLT_MAX, sum = 0.0f;
    for (int c = lane; c < columns; c += 32) {
        // One load serves both the top and the sum.
        float score = x[c], higher = fmaxf(top, score);
        // If the top rose, the old terms shrink. If not, the factor is 1.
        sum = sum * expf(top - higher) + expf(score - higher);
        top = higher;
    }
    float row_top = warp_max(top);
    // The row's top is to a lane what a higher score was: the same mending.
    sum = warp_sum(sum * expf(top - row_top));
    for (int c = lane; c < columns; c += 32)
        y[c] = expf(x[c] - row_top) / sum;
}
