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
        int image = e.out_height.quotient(line);
        int corner = ((image * e.height + y) * e.width + x) * e.channels.value;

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
template <bool EVEN_COLUMNS>
struct Result {
    float* values;
    int rows, columns;
    const float* bias;
    bool relu;

    __device__ __forceinline__ float start(int column) const {
        return bias && column < columns ? bias[column] : 0.0f;
    }

    __device__ __forceinline__ void store(int row, int column, float2 pair) const {
        if (relu && pair.x < 0.0f) pair.x = 0.0f;
        if (relu && pair.y < 0.0f) pair.y = 0.0f;
        float* to = values + row * columns + column;
        if (EVEN_COLUMNS) {
            if (row < rows && column < columns) *(float2*)to = pair;
        } else {
            if (row < rows && column < columns) to[0] = pair.x;
            if (row < rows && column + 1 < columns) to[1] = pair.y;
        }
    }
};

// The host's list of tilings, in tensor_cores.rs, matches this one.
typedef Tiling<32, 32, 16, 16, 4> Small;      // for a result too small to fill the card otherwise
typedef Tiling<128, 32, 32, 32, 2> Tall;      // many pixels, few channels
typedef Tiling<128, 64, 64, 32, 2> Wide;      // many of both
typedef Tiling<32, 96, 32, 32, 2> Flat;       // few filters; 96 divides the size of a 3x3 window
typedef Tiling<128, 128, 64, 64, 2> Square;   // many filters
