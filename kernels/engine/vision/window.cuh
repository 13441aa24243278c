// How a window slides over a batch of pictures. Pictures lie in memory as
// [image][row][column][channel], so the channels of one pixel are neighbours.
#pragma once

struct Axis {
    int size;      // of the input
    int out_size;  // how many places the window stops at
    int kernel;
    int stride;
    int padding;

    // The input position under `tap` of the window at `out`. It may lie in the padding.
    __device__ int source(int out, int tap) const { return out * stride - padding + tap; }

    __device__ bool holds(int position) const { return position >= 0 && position < size; }

    // The windows from first_over to last_over are those that cover an input position.
    __device__ int first_over(int position) const {
        int reach = position + padding - kernel;
        return reach < 0 ? 0 : reach / stride + 1;
    }

    __device__ int last_over(int position) const {
        return min((position + padding) / stride, out_size - 1);
    }
};

struct Window {
    int images;
    int channels;
    Axis down;
    Axis across;

    __device__ int input_index(int image, int y, int x, int channel) const {
        return ((image * down.size + y) * across.size + x) * channels + channel;
    }

    __device__ int output_pixel(int image, int y, int x) const {
        return (image * down.out_size + y) * across.out_size + x;
    }
};

struct Spot {
    int image, y, x, channel;
};

// Where run number i of some pictures lies, if a run is so many of one pixel's channels.
template <int AT_ONCE>
__device__ __forceinline__ Spot spot_of(unsigned i, int height, int width, int channels) {
    unsigned runs = channels / AT_ONCE, pixel = i / runs, line = pixel / width;
    return {int(line / height), int(line % height), int(pixel % width), int(i % runs * AT_ONCE)};
}
