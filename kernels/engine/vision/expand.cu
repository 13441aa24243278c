// Expansion (im2col) turns a convolution into a matrix product. Each row of the expanded matrix is
// a copy of what one window sees, so the product of a row with a filter is one output value.
#include "window.cuh"

// One thread for each of the n elements of [output pixel][tap down][tap across][channel].
extern "C" __global__ void expand(float* __restrict__ rows, const float* __restrict__ pictures,
                                  Window window, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    int taps = down.kernel * across.kernel;  // a tap is one place in the filter
    int channel = i % window.channels;
    int tap = i / window.channels % taps;
    int pixel = i / window.channels / taps;
    int line = pixel / across.out_size, image = line / down.out_size;

    int x = across.source(pixel % across.out_size, tap % across.kernel);
    int y = down.source(line % down.out_size, tap / across.kernel);
    int from = window.input_index(image, y, x, channel);
    rows[i] = down.holds(y) && across.holds(x) ? pictures[from] : 0.0f;
}

// The gradient of `expand`. A value was copied into several rows, so its gradient is their sum.
// One thread for each of the n input values collects its own, which needs no atomics.
extern "C" __global__ void fold(float* __restrict__ pictures, const float* __restrict__ rows,
                                Window window, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    int channel = i % window.channels;
    int x = i / window.channels % across.size;
    int line = i / window.channels / across.size;
    int y = line % down.size, image = line / down.size;

    float sum = 0.0f;
    for (int out_y = down.first_over(y); out_y <= down.last_over(y); out_y++) {
        for (int out_x = across.first_over(x); out_x <= across.last_over(x); out_x++) {
            int tap = (y - down.source(out_y, 0)) * across.kernel + x - across.source(out_x, 0);
            int pixel = window.output_pixel(image, out_y, out_x);
            sum += rows[(pixel * down.kernel * across.kernel + tap) * window.channels + channel];
        }
    }
    pictures[i] = sum;
}
