// Softmax, or its logarithm, along each row, and the gradient of either. One block a row.
#include "block.cuh"

extern "C" __global__ void softmax(float* __restrict__ y, const float* __restrict__ x,
                                   bool logarithm, int width) {
    x += blockIdx.x * width;
    y += blockIdx.x * width;

    // Subtracting the largest value changes nothing, and keeps every power at or below 1.
    float top = -infinity();
    for (int k = threadIdx.x; k < width; k += blockDim.x) top = larger(top, x[k]);
    top = block_max(top);

    float sum = 0.0f;
    for (int k = threadIdx.x; k < width; k += blockDim.x) sum += expf(x[k] - top);
    sum = block_sum(sum);

    for (int k = threadIdx.x; k < width; k += blockDim.x)
        y[k] = logarithm ? x[k] - top - logf(sum) : expf(x[k] - top) / sum;
}

extern "C" __global__ void softmax_backward(float* __restrict__ grad_x,
                                            const float* __restrict__ grad_y,
                                            const float* __restrict__ y, bool logarithm, int width) {
    int start = blockIdx.x * width, end = start + width;

    float total = 0.0f;
    for (int i = start + threadIdx.x; i < end; i += blockDim.x)
        total += logarithm ? grad_y[i] : grad_y[i] * y[i];
    total = block_sum(total);

    for (int i = start + threadIdx.x; i < end; i += blockDim.x)
        grad_x[i] = logarithm ? grad_y[i] - total * expf(y[i]) : y[i] * (grad_y[i] - total);
}
