// Batch normalisation while training. x is [rows][channels], with a row for each pixel of each
// image. Each direction takes two sums for each channel, and then one pass that uses them.
#include "columns.cuh"

// The variance comes from a sum and a sum of squares. Those cancel badly when the mean is large,
// so they are taken of the distance from the channel's first value.
extern "C" __global__ void moments(float* __restrict__ parts, const float* __restrict__ x, int rows,
                                   int channels) {
    int c = my_column();
    float sum = 0.0f, squares = 0.0f;
    if (c < channels) {
        float first = x[c];
#pragma unroll 8
        for (int row = my_first_row(); row < rows; row += row_step()) {
            float distance = x[row * channels + c] - first;
            sum += distance;
            squares += distance * distance;
        }
    }
    write_column_sum(parts + 2 * blockIdx.y * channels, sum, channels);
    write_column_sum(parts + (2 * blockIdx.y + 1) * channels, squares, channels);
}

// One thread a channel. `statistics` gets the means, and then one over the standard deviations.
extern "C" __global__ void settle(float* __restrict__ statistics, float* running_mean,
                                  float* running_variance, float* batches,
                                  const float* __restrict__ sums, const float* __restrict__ x,
                                  float momentum, float epsilon, int rows, int channels) {
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    if (c >= channels) return;
    float distance = sums[c] / rows;
    float mean = x[c] + distance;
    float variance = fmaxf(sums[channels + c] / rows - distance * distance, 0.0f);
    statistics[c] = mean;
    statistics[channels + c] = 1.0f / sqrtf(variance + epsilon);

    running_mean[c] += momentum * (mean - running_mean[c]);
    running_variance[c] += momentum * (variance * rows / (rows - 1) - running_variance[c]);
    if (c == 0) *batches += 1.0f;
}

struct Channel {
    float mean, inverse_deviation, weight, bias;
    bool relu;

    __device__ float standard(float x) const { return (x - mean) * inverse_deviation; }

    __device__ float output(float x) const { return standard(x) * weight + bias; }

    // The gradient before ReLU, given the one after it.
    __device__ float passed(float x, float dy) const {
        return relu && output(x) <= 0.0f ? 0.0f : dy;
    }
};

__device__ Channel my_channel(const float* statistics, const float* weight, const float* bias,
                              bool relu, int channels) {
    int c = my_column();
    Channel channel = {statistics[c], statistics[channels + c], weight[c], bias[c], relu};
    return channel;
}

extern "C" __global__ void normalize(float* __restrict__ y, const float* __restrict__ x,
                                     const float* statistics, const float* weight,
                                     const float* bias, bool relu, int rows, int channels) {
    if (my_column() >= channels) return;
    Channel channel = my_channel(statistics, weight, bias, relu, channels);
#pragma unroll 8
    for (int row = my_first_row(); row < rows; row += row_step()) {
        int i = row * channels + my_column();
        float value = channel.output(x[i]);
        y[i] = relu && value < 0.0f ? 0.0f : value;
    }
}

// The two sums are the gradients of the bias and of the weight.
extern "C" __global__ void gradient_sums(float* __restrict__ parts, const float* __restrict__ dy,
                                         const float* __restrict__ x, const float* statistics,
                                         const float* weight, const float* bias, bool relu,
                                         int rows, int channels) {
    float sum = 0.0f, weighted = 0.0f;
    if (my_column() < channels) {
        Channel channel = my_channel(statistics, weight, bias, relu, channels);
#pragma unroll 8
        for (int row = my_first_row(); row < rows; row += row_step()) {
            int i = row * channels + my_column();
            float gradient = channel.passed(x[i], dy[i]);
            sum += gradient;
            weighted += gradient * channel.standard(x[i]);
        }
    }
    write_column_sum(parts + 2 * blockIdx.y * channels, sum, channels);
    write_column_sum(parts + (2 * blockIdx.y + 1) * channels, weighted, channels);
}

// Each input also moved the batch's mean and deviation, which gives the two terms taken away.
extern "C" __global__ void input_gradient(float* __restrict__ dx, const float* __restrict__ sums,
                                          const float* __restrict__ dy, const float* __restrict__ x,
                                          const float* statistics, const float* weight,
                                          const float* bias, bool relu, int rows, int channels) {
    int c = my_column();
    if (c >= channels) return;
    Channel channel = my_channel(statistics, weight, bias, relu, channels);
    float through_mean = sums[c] / rows, through_deviation = sums[channels + c] / rows;
#pragma unroll 8
    for (int row = my_first_row(); row < rows; row += row_step()) {
        int i = row * channels + c;
        float own = channel.passed(x[i], dy[i]);
        dx[i] = channel.weight * channel.inverse_deviation *
                (own - through_mean - channel.standard(x[i]) * through_deviation);
    }
}
