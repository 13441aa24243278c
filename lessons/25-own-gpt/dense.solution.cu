#include "tiles.cuh"

// y = x w + bias. x is rows x inputs, and w is inputs x outputs.
__global__ void __launch_bounds__(THREADS, 3)
dense_forward(const float* __restrict__ x, const float* __restrict__ w,
              const float* __restrict__ bias, float* __restrict__ y,
              int rows, int inputs, int outputs) {
    __shared__ Tall x_tiles[2];
    __shared__ Wide w_tiles[2];
    int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    auto fetch = [&](int pair, int start) {
        start_load(x_tiles[pair], x, rows, inputs, top, start);
        start_load(w_tiles[pair], w, inputs, outputs, start, left);
    };
    float sums[SUMS] = {};
    fetch(0, 0);
    for (int start = 0, now = 0; start < inputs; start += DEPTH) {
        await_loads();
        // Past this, the tiles are whole, and nobody reads the other pair.
        __syncthreads();
        if (start + DEPTH < inputs) fetch(1 - now, start + DEPTH);
        multiply(sums, x_tiles[now], w_tiles[now]);
        now = 1 - now;
    }
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        int row = top + row_of(i), c = left + column_of(i);
        // The sum is still in a register, so the bias costs no extra trip.
        if (row < rows && c < outputs)
            y[row * outputs + c] = sums[i] + bias[c];
    }
}
