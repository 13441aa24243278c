// Max and average pooling. Max pooling notes which tap of each window won, for the gradient.
// A thread takes a run of one pixel's channels.
#include "fused.cuh"
#include "window.cuh"

// The engine defines these anew for each window, so that its loops unroll and its divisions are cheap.
#ifndef RUN
#define RUN 4
#define BF16 0
#define IS_MAX 1
#define PADS 1
#define ROWS 3
#define COLUMNS 3
#define DOWN 2  // the strides
#define ACROSS 2
#endif

#if BF16
typedef Bfloat16 Element;
#else
typedef float Element;
#endif

#if ROWS * COLUMNS < 255
typedef unsigned char Tap;
#else
typedef int Tap;
#endif

struct alignas(RUN * sizeof(Tap)) Winners {
    Tap taps[RUN];
};

// One thread for each of the output's n runs. With `relu`, zero competes too, as tap -1.
extern "C" __global__ void pool(Element* __restrict__ y, Winners* __restrict__ winners,
                                const Element* __restrict__ x, Window window, bool relu, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    Spot at = spot_of<RUN>(i, down.out_size, across.out_size, window.channels);
    int top = down.source(at.y, 0), left = across.source(at.x, 0);
    int corner = window.input_index(at.image, top, left, at.channel);

    float sum[RUN] = {}, best[RUN];
    Winners won;
    for (int j = 0; j < RUN; j++) best[j] = relu ? 0.0f : -infinity(), won.taps[j] = Tap(-1);
#pragma unroll 9
    for (int tap = 0; tap < ROWS * COLUMNS; tap++) {
        int row = tap / COLUMNS, column = tap % COLUMNS;
        bool is_inside = !PADS || (down.holds(top + row) && across.holds(left + column));
        float values[RUN] = {};
        if (is_inside) load(values, x + (corner + (row * across.size + column) * window.channels));
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            bool wins = is_inside && (values[j] > best[j] || values[j] != values[j]);
            best[j] = wins ? values[j] : best[j];
            won.taps[j] = wins ? Tap(tap) : won.taps[j];
            sum[j] += values[j];
        }
    }
    for (int j = 0; j < RUN; j++) best[j] = IS_MAX ? best[j] : sum[j] / (ROWS * COLUMNS);
    store(y + RUN * i, best);
    if (IS_MAX) winners[i] = won;
}

// A cell is pixels that the same windows can cover, counted from the padding's corner.
const int CELL_ROWS = 2 - DOWN % 2, CELL_COLUMNS = 2 - ACROSS % 2;

// One thread for each of the n runs of the input's cells. It goes back from the last window that
// starts at or before its cell, through all that can reach it.
extern "C" __global__ void pool_gradient(Element* __restrict__ dx, const Element* __restrict__ dy,
                                         const Winners* __restrict__ winners, Window window, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    Spot at = spot_of<RUN>(i, (down.size + down.padding + CELL_ROWS - 1) / CELL_ROWS,
                           (across.size + across.padding + CELL_COLUMNS - 1) / CELL_COLUMNS, window.channels);
    int top = at.y * CELL_ROWS, left = at.x * CELL_COLUMNS;
    constexpr int HIGH = (ROWS + DOWN - 1) / DOWN, WIDE = (COLUMNS + ACROSS - 1) / ACROSS;

    float sums[CELL_ROWS * CELL_COLUMNS][RUN] = {};
#pragma unroll 9
    for (int back = 0; back < HIGH * WIDE; back++) {
        int y = top / DOWN - back / WIDE, x = left / ACROSS - back % WIDE;
        bool exists = y >= 0 && y < down.out_size && x >= 0 && x < across.out_size;
        int out = exists ? window.output_pixel(at.image, y, x) * window.channels + at.channel : 0;
        float gradient[RUN];
        load(gradient, dy + out);
        Winners won = IS_MAX ? winners[out / RUN] : Winners{};
#pragma unroll
        for (int k = 0; k < CELL_ROWS * CELL_COLUMNS; k++) {
            int row = top % DOWN + back / WIDE * DOWN + k / CELL_COLUMNS;
            int column = left % ACROSS + back % WIDE * ACROSS + k % CELL_COLUMNS;
            bool covers = exists && row < ROWS && column < COLUMNS;
#pragma unroll
            for (int j = 0; j < RUN; j++) {
                if (covers && (!IS_MAX || won.taps[j] == row * COLUMNS + column)) sums[k][j] += gradient[j];
            }
        }
    }
#pragma unroll
    for (int k = 0; k < CELL_ROWS * CELL_COLUMNS; k++) {
        int y = top + k / CELL_COLUMNS - down.padding, x = left + k % CELL_COLUMNS - across.padding;
        for (int j = 0; j < RUN; j++) sums[k][j] /= IS_MAX ? 1 : ROWS * COLUMNS;
        if (down.holds(y) && across.holds(x)) store(dx + window.input_index(at.image, y, x, at.channel), sums[k]);
    }
}
