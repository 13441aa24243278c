// Max and average pooling. Max pooling notes which tap of each window won, for the gradient.
// Average pooling passes null for `winners`.
#include "numbers.cuh"
#include "window.cuh"

// One thread for each of the n outputs. With `relu`, zero competes too, as tap -1.
extern "C" __global__ void pool(float* __restrict__ y, float* __restrict__ winners,
                                const float* __restrict__ x, Window window, bool relu, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    int channel = i % window.channels, pixel = i / window.channels;
    int line = pixel / across.out_size, image = line / down.out_size;
    int top = down.source(line % down.out_size, 0);
    int left = across.source(pixel % across.out_size, 0);

    float sum = 0.0f, best = relu ? 0.0f : -infinity();
    int winner = -1;
    for (int row = max(top, 0); row < min(top + down.kernel, down.size); row++) {
        for (int column = max(left, 0); column < min(left + across.kernel, across.size); column++) {
            float value = x[window.input_index(image, row, column, channel)];
            sum += value;
            if (value > best || value != value) {
                best = value;
                winner = (row - top) * across.kernel + column - left;
            }
        }
    }
    y[i] = winners ? best : sum / (down.kernel * across.kernel);
    if (winners) winners[i] = winner;
}

// Eight threads for each of the input's pixels share out its channels. Finding the windows that
// cover a pixel takes divisions, which are slow, so it pays to do that once for several channels.
extern "C" __global__ void pool_gradient(float* __restrict__ dx, const float* __restrict__ dy,
                                         const float* __restrict__ winners, Window window,
                                         int pixels) {
    int pixel = blockIdx.x * blockDim.y + threadIdx.y;
    if (pixel >= pixels) return;
    Axis down = window.down, across = window.across;
    int x = pixel % across.size, line = pixel / across.size;
    int y = line % down.size, image = line / down.size;
    int first_y = down.first_over(y), last_y = down.last_over(y);
    int first_x = across.first_over(x), last_x = across.last_over(x);
    float share = winners ? 1.0f : 1.0f / (down.kernel * across.kernel);

    for (int channel = threadIdx.x; channel < window.channels; channel += blockDim.x) {
        float sum = 0.0f;
#pragma unroll 1
        for (int out_y = first_y; out_y <= last_y; out_y++) {
#pragma unroll 1
            for (int out_x = first_x; out_x <= last_x; out_x++) {
                int tap = (y - down.source(out_y, 0)) * across.kernel + x - across.source(out_x, 0);
                int out = window.output_pixel(image, out_y, out_x) * window.channels + channel;
                float gradient = dy[out];
                sum += !winners || winners[out] == tap ? gradient : 0.0f;
            }
        }
        dx[pixel * window.channels + channel] = sum * share;
    }
}
