// Turns a batch's sums into each channel's mean and deviation, and moves the running ones towards them.
// The rest of batch normalisation is generated: `:explain` shows it. One thread a channel.
#include "fault.cuh"

// The sums are of each value's distance from the channel's `first`, and of that squared.
extern "C" __global__ void settle(float* mean, float* scale, float* running_mean,
                                  float* running_variance, float* batches, const float* sums,
                                  const float* squares, const float* first, float momentum,
                                  float epsilon, int rows, int channels, const Fault* fault) {
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    if (c >= channels) return;
    float distance = sums[c] / rows;
    float variance = fmaxf(squares[c] / rows - distance * distance, 0.0f);
    mean[c] = first[c] + distance;
    scale[c] = 1.0f / sqrtf(variance + epsilon);

    if (has_failed(fault)) return;
    running_mean[c] += momentum * (mean[c] - running_mean[c]);
    running_variance[c] += momentum * (variance * rows / (rows - 1) - running_variance[c]);
    if (c == 0) *batches += 1.0f;
}
