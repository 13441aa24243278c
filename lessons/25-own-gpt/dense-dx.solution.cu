#include "tiles.cuh"

// dx = dy w^T. dy is rows x outputs, and w is inputs x outputs.
// blockIdx.x counts squares across dx, and blockIdx.y down it.
__global__ void __launch_bounds__(THREADS, 3)
dense_dx(const float* dy, const float* w, float* dx,
         int rows, int inputs, int outputs) {
    // The sum is over the outputs, which run along the rows of both
    // matrices. So all tiles are tall, and w is never transposed in memory.
    __shared__ Tall dy_tiles[2], w_tiles[2];
    int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    auto fetch = [&](int pair, int start) {
        start_load(dy_tiles[pair], dy, rows, outputs, top, start);
        // A column of dx comes from a row of w.
        start_load(w_tiles[pair], w, inputs, outputs, left, start);
    };
    float sums[SUMS] = {};
    fetch(0, 0);
    for (int start = 0, now = 0; start < outputs; start += DEPTH) {
        await_loads();
        __syncthreads();
        if (start + DEPTH < outputs) fetch(1 - now, start + DEPTH);
        multiply(sums, dy_tiles[now], w_tiles[now]);
        now = 1 - now;
    }
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        int row = top + row_of(i), c = left + column_of(i);
        if (row < rows && c < inputs) dx[row * inputs + c] = sums[i];
    }
}
