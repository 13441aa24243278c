// The matrices of a convolution, as sources for tensor_cores.cuh. The expanded matrix of expand.cu
// is never written: its elements are looked up in the pictures as they are needed.
#pragma once
#include "tensor_cores.cuh"

// A GPU has no instruction that divides. With `magic` and `shift` from the host, a multiplication
// does it (Granlund and Montgomery, 1994).
struct Divisor {
    int value;
    unsigned magic;
    unsigned shift;

    __device__ int quotient(int n) const { return (__umulhi(n, magic) + n) >> shift; }
    __device__ int remainder(int n) const { return n - quotient(n) * value; }
};

struct Expansion {
    int pixels;         // the rows: one for each place of the window, in all images
    int window_values;  // the columns: taps times channels
    int height, width;  // of the pictures that are read
    Divisor channels, kernel_width, out_width, out_height;
    int stride_y, stride_x;
    int start_y, start_x;  // where the first window's first tap is
    int direction;         // 1, or -1 if later taps lie up and to the left
};

// RUN neighbouring columns are copied at once: 4 if the number of channels allows it, or else 1.
template <int RUN_LENGTH>
struct Expanded {
    static const int RUN = RUN_LENGTH;
    const float* values;
    Expansion e;

    // A thread asks about the same rows, or the same columns, in every slice. The two halves of
    // the sum are kept apart, so that the compiler works out the unchanging half only once.
    __device__ __forceinline__ Place find(int pixel, int column) const {
        int line = e.out_width.quotient(pixel);
        int x = e.out_width.remainder(pixel) * e.stride_x + e.start_x;
        int y = e.out_height.remainder(line) * e.stride_y + e.start_y;
        int corner = ((e.out_height.quotient(line) * e.height + y) * e.width + x) * e.channels.value;

        int tap = e.channels.quotient(column);
        int down = e.kernel_width.quotient(tap) * e.direction;
        int across = e.kernel_width.remainder(tap) * e.direction;
        int within = (down * e.width + across) * e.channels.value + e.channels.remainder(column);

        // As unsigned, a negative position is too large, so one comparison tests both edges.
        bool inside = ((unsigned)(y + down) < e.height) & ((unsigned)(x + across) < e.width);
        return {corner + within, bool(inside & (pixel < e.pixels) & (column < e.window_values))};
    }
};

template <int RUN_LENGTH>
struct RowMajor {
    static const int RUN = RUN_LENGTH;
    const float* values;
    int rows, columns;

    __device__ __forceinline__ Place find(int row, int column) const {
        return {row * columns + column, bool((row < rows) & (column < columns))};
    }
};

// Where results go: a row-major matrix. `bias` may be null.
struct Result {
    float* values;
    int rows, columns;
    const float* bias;
    bool relu;

    __device__ __forceinline__ void store(int row, int column, float2 pair) const {
        if (row >= rows || column >= columns) return;
        float* to = values + row * columns + column;
        if (columns % 2 == 0) {
            *(float2*)to = make_float2(finish(pair.x, column), finish(pair.y, column + 1));
        } else {
            to[0] = finish(pair.x, column);
            if (column + 1 < columns) to[1] = finish(pair.y, column + 1);
        }
    }

    __device__ __forceinline__ float finish(float sum, int column) const {
        if (bias) sum += __ldg(bias + column);
        return relu && sum < 0.0f ? 0.0f : sum;
    }
};

// y[pixel][filter] = sum over the window of expanded x[pixel][.] * weight[filter][.]
template <class Tiles, int RUN>
__device__ __forceinline__ void convolve(float* y, const float* x, const float* weight,
                                         const float* bias, bool relu, Expansion e, int filters) {
    Tiles::template product<true, true>(Result{y, e.pixels, filters, bias, relu}, Expanded<RUN>{x, e},
                                        RowMajor<RUN>{weight, filters, e.window_values}, 0,
                                        e.window_values);
}

// The weights [filter][tap][channel], seen as a matrix [tap and filter][channel].
struct WeightsByTap {
    static const int RUN = 4;
    const float* values;
    Divisor filters;
    int rows, channels;

    __device__ __forceinline__ Place find(int row, int channel) const {
        int taps = filters.quotient(rows);
        int offset = (filters.remainder(row) * taps + filters.quotient(row)) * channels + channel;
        return {offset, bool((row < rows) & (channel < channels))};
    }
};

// With stride 1, the input's gradient is itself a convolution: of the output's gradient, with the
// window turned round. `e` expands dy, so its channels are the filters.
template <class Tiles>
__device__ __forceinline__ void input_gradient(float* dx, const float* dy, const float* weight,
                                               Expansion e, int channels) {
    Tiles::template product<true, false>(Result{dx, e.pixels, channels, nullptr, false},
                                         Expanded<4>{dy, e},
                                         WeightsByTap{weight, e.channels, e.window_values, channels},
                                         0, e.window_values);
}

// dw[filter][.] = sum over all pixels of dy[pixel][filter] * expanded x[pixel][.]
// The result is small and the sum long, so each blockIdx.z takes `share` pixels (a multiple of
// DEPTH) and writes a part of its own, for add_parts.
template <class Tiles, int RUN>
__device__ __forceinline__ void weight_gradient(float* parts, const float* dy, const float* x,
                                                Expansion e, int filters, int share) {
    float* part = parts + blockIdx.z * filters * e.window_values;
    int first = blockIdx.z * share;
    Tiles::template product<false, false>(Result{part, filters, e.window_values, nullptr, false},
                                          RowMajor<4>{dy, e.pixels, filters}, Expanded<RUN>{x, e},
                                          first, min(first + share, e.pixels));
}
