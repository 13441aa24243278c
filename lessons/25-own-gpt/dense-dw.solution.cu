#include "tiles.cuh"

// dw += x^T dy. x is rows x inputs, and dy is rows x outputs.
// blockIdx.x counts squares across dw, and blockIdx.y down it.
__global__ void __launch_bounds__(THREADS, 3)
dense_dw(const float* x, const float* dy, float* dw,
         int rows, int inputs, int outputs) {
    // The sum is over the rows, so it runs down both matrices.
    __shared__ Wide x_tiles[2], dy_tiles[2];
    int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    auto fetch = [&](int pair, int start) {
        start_load(x_tiles[pair], x, rows, inputs, start, top);
        start_load(dy_tiles[pair], dy, rows, outputs, start, left);
    };
    float sums[SUMS] = {};
    // The blocks along z take the tiles in turn, as in a grid-stride loop.
    int first = blockIdx.z * DEPTH, stride = gridDim.z * DEPTH;
    fetch(0, first);
    for (int start = first, now = 0; start < rows; start += stride) {
        await_loads();
        __syncthreads();
        if (start + stride < rows) fetch(1 - now, start + stride);
        multiply(sums, x_tiles[now], dy_tiles[now]);
        now = 1 - now;
    }
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        int row = top + row_of(i), c = left + column_of(i);
        // Each of those blocks has only a part of the sum.
        if (row < inputs && c < outputs)
            atomicAdd(&dw[row * outputs + c], sums[i]);
    }
}
