// A convolution in which each channel has a small filter of its own. There is too little arithmetic
// for tensor cores, so a thread takes a run of channels along a *strip* of a row, and each value
// that it loads serves several taps. `filters` is [row][column][channel].
#include "fused.cuh"
#include "window.cuh"

// The engine defines these anew for each filter.
#ifndef RUN
#define RUN 4
#define BF16 0
#define ROWS 3
#define COLUMNS 3
#define DOWN 2  // the strides
#define ACROSS 2
#define APART_DOWN 1  // the dilations
#define APART_ACROSS 1
#define STRIP 4  // a multiple of ACROSS
#endif

#if BF16
typedef Bfloat16 Element;
#else
typedef float Element;
#endif

const int SPAN = (COLUMNS - 1) * APART_ACROSS + 1;

// A row of a picture, at a thread's channels. Beyond the picture it holds zeros.
struct Line {
    const Element* first;
    int width, channels;

    __device__ __forceinline__ void read(float (&values)[RUN], int x) const {
        for (int j = 0; j < RUN; j++) values[j] = 0.0f;
        if (x >= 0 && x < width) load(values, first + x * channels);
    }
};

// Calls meet(k, tap, values) for each place k of the output's strip from `left` on, and each tap of
// a filter's row, with the input under it.
template <class Meet>
__device__ __forceinline__ void slide(Line input, int left, int padding, Meet meet) {
#pragma unroll
    for (int x = 0; x < (STRIP - 1) * ACROSS + SPAN; x++) {
        float values[RUN];
        input.read(values, left * ACROSS - padding + x);
#pragma unroll
        for (int tap = 0; tap < COLUMNS; tap++) {
            int reach = x - tap * APART_ACROSS;
            if (reach >= 0 && reach % ACROSS == 0 && reach / ACROSS < STRIP) meet(reach / ACROSS, tap, values);
        }
    }
}

__device__ __forceinline__ void load_row(float (&taps)[COLUMNS][RUN], const float* filters, int row,
                                         int channels) {
#pragma unroll
    for (int tap = 0; tap < COLUMNS; tap++) load(taps[tap], filters + (row * COLUMNS + tap) * channels);
}

// One thread for each of the n runs of the output's strips.
extern "C" __global__ void depthwise(Element* __restrict__ y, const Element* __restrict__ x,
                                     const float* __restrict__ filters, Window window, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, channels = window.channels;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    Spot at = spot_of<RUN>(i, down.out_size, (across.out_size + STRIP - 1) / STRIP, channels);

    float sums[STRIP][RUN] = {}, taps[COLUMNS][RUN];
#pragma unroll 3
    for (int row = 0; row < ROWS; row++) {
        int source = down.source(at.y, row * APART_DOWN);
        if (!down.holds(source)) continue;
        load_row(taps, filters + at.channel, row, channels);
        Line input = {x + window.input_index(at.image, source, 0, at.channel), across.size, channels};
        slide(input, at.x * STRIP, across.padding, [&](int k, int tap, const float* values) {
            for (int j = 0; j < RUN; j++) sums[k][j] += taps[tap][j] * values[j];
        });
    }
    int first = window.output_pixel(at.image, at.y, at.x * STRIP);
#pragma unroll
    for (int k = 0; k < STRIP; k++) {
        if (at.x * STRIP + k < across.out_size) store(y + (first + k) * channels + at.channel, sums[k]);
    }
}

// One thread for each of the n runs of the input's strips, which start at the padding's edge.
extern "C" __global__ void depthwise_input_gradient(Element* __restrict__ dx, const Element* __restrict__ dy,
                                                    const float* __restrict__ filters, Window window, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, channels = window.channels;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    Spot at = spot_of<RUN>(i, down.size, (across.size + across.padding + STRIP - 1) / STRIP, channels);

    float sums[STRIP][RUN] = {}, taps[COLUMNS][RUN];
#pragma unroll 3
    for (int row = 0; row < ROWS; row++) {
        int top = at.y + down.padding - row * APART_DOWN;
        if (top < 0 || top % DOWN != 0 || top / DOWN >= down.out_size) continue;
        load_row(taps, filters + at.channel, row, channels);
        int first = window.output_pixel(at.image, top / DOWN, 0) * channels + at.channel;
        Line gradient = {dy + first, across.out_size, channels};
#pragma unroll
        for (int stop = (1 - SPAN) / ACROSS; stop < STRIP / ACROSS; stop++) {
            float values[RUN];
            gradient.read(values, at.x * (STRIP / ACROSS) + stop);
#pragma unroll
            for (int tap = 0; tap < COLUMNS; tap++) {
                int k = stop * ACROSS + tap * APART_ACROSS;
                if (k < 0 || k >= STRIP) continue;
                for (int j = 0; j < RUN; j++) sums[k][j] += taps[tap][j] * values[j];
            }
        }
    }
#pragma unroll
    for (int k = 0; k < STRIP; k++) {
        int column = at.x * STRIP + k - across.padding;
        if (across.holds(column)) store(dx + window.input_index(at.image, at.y, column, at.channel), sums[k]);
    }
}

// Threads along x take runs of channels, and those along y share out the output's strips.
// blockIdx.z is a row of the filter. Each blockIdx.y leaves a part, to be added up later.
extern "C" __global__ void depthwise_weight_gradient(float* __restrict__ parts, const Element* __restrict__ dy,
                                                     const Element* __restrict__ x, Window window, int strips) {
    int channel = (blockIdx.x * blockDim.x + threadIdx.x) * RUN, channels = window.channels, row = blockIdx.z;
    Axis down = window.down, across = window.across;

    float sums[COLUMNS][RUN] = {};
    int first = blockIdx.y * blockDim.y + threadIdx.y;
    for (int strip = first; strip < strips && channel < channels; strip += gridDim.y * blockDim.y) {
        Spot at = spot_of<1>(strip, down.out_size, (across.out_size + STRIP - 1) / STRIP, 1);
        int source = down.source(at.y, row * APART_DOWN);
        if (!down.holds(source)) continue;
        Line gradient = {dy + window.output_pixel(at.image, at.y, 0) * channels + channel, across.out_size, channels};
        float slopes[STRIP][RUN];
#pragma unroll
        for (int k = 0; k < STRIP; k++) gradient.read(slopes[k], at.x * STRIP + k);
        Line input = {x + window.input_index(at.image, source, 0, channel), across.size, channels};
        slide(input, at.x * STRIP, across.padding, [&](int k, int tap, const float* values) {
            for (int j = 0; j < RUN; j++) sums[tap][j] += slopes[k][j] * values[j];
        });
    }
#pragma unroll
    for (int tap = 0; tap < COLUMNS; tap++) {
        int at = ((blockIdx.y * ROWS + row) * COLUMNS + tap) * channels + channel;
        store_total<SUM>(parts + at, sums[tap], channel < channels);
    }
}
