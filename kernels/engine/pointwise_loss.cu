// A loss that compares each prediction with its own target: the mean and the gradient in one launch.
#include "block.cuh"

enum Loss { SQUARED, LOGISTIC };

extern "C" __global__ void pointwise_loss(float* loss, float* __restrict__ grad, float* parts,
                                          unsigned* ticket, const float* __restrict__ prediction,
                                          const float* __restrict__ target, unsigned kind, int n) {
    float scale = 1.0f / n, sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float x = prediction[i], t = target[i];
        sum += kind == SQUARED ? (x - t) * (x - t) : softplus(x) - x * t;
        grad[i] = scale * (kind == SQUARED ? 2.0f * (x - t) : sigmoid(x) - t);
    }
    grid_sum(loss, block_sum(sum) * scale, parts, ticket);
}
