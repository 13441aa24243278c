#include "warps.cuh"  // the helpers that your file came with

__global__ void softmax_backward(const float* y, const float* dy, float* dx,
                                 int rows, int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row >= rows) return;
    int start = row * columns + lane, end = (row + 1) * columns;
    // The shares add up to 1, so this sum is a weighted average of dy.
    float average = 0.0f;
    for (int i = start; i < end; i += 32) average += y[i] * dy[i];
    // It is all that ties the row together, and every lane needs it.
    average = warp_sum(average);
    for (int i = start; i < end; i += 32) dx[i] = y[i] * (dy[i] - average);
}
