// Softmax, cross-entropy, the mean over rows and the gradient, in one launch. One block a row.
//
// The gradient is (softmax(x) - target) / rows, so it falls out of the numbers that the loss needs.
// Rows whose label is `ignored` count for nothing; `counted` is how many others there are, or null
// if all rows count.
#include "block.cuh"

extern "C" __global__ void cross_entropy(float* loss, float* __restrict__ grad, float* parts,
                                         unsigned* ticket, const float* __restrict__ x,
                                         const float* labels, const float* counted, float ignored,
                                         float smoothing, int classes) {
    x += blockIdx.x * classes;
    grad += blockIdx.x * classes;
    float label = labels[blockIdx.x];
    float scale = 1.0f / (counted ? fmaxf(*counted, 1.0f) : (float)gridDim.x);
    float row_loss = 0.0f;

    if (label == ignored) {
        for (int k = threadIdx.x; k < classes; k += blockDim.x) grad[k] = 0.0f;
    } else {
        // Only the first of these three passes waits for memory: the others find the row cached.
        float top = -infinity(), all = 0.0f;
#pragma unroll 8
        for (int k = threadIdx.x; k < classes; k += blockDim.x) {
            top = fmaxf(top, x[k]);
            all += x[k];
        }
        top = block_max(top);

        float sum = 0.0f;
#pragma unroll 8
        for (int k = threadIdx.x; k < classes; k += blockDim.x) sum += __expf(x[k] - top);
        sum = block_sum(sum);

        float spread = smoothing / classes, share = 1.0f / sum;
#pragma unroll 8
        for (int k = threadIdx.x; k < classes; k += blockDim.x) {
            float target = k == (int)label ? 1.0f - smoothing + spread : spread;
            grad[k] = (__expf(x[k] - top) * share - target) * scale;
        }

        float right = label >= 0.0f && label < classes ? x[(int)label] : not_a_number();
        float others = smoothing > 0.0f ? spread * block_sum(all) : 0.0f;
        row_loss = logf(sum) + (top - (1.0f - smoothing) * right - others);
    }
    grid_sum(loss, row_loss * scale, parts, ticket);
}
