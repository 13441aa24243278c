#include "tiles.cuh"

// y = x w + bias. x is rows x inputs, and w is inputs x outputs.
__global__ void __launch_bounds__(THREADS, 3)
dense_forward(const float* x, const float* w, const float* bias, float* y,
              int rows, int inputs, int outputs) {
    __shared__ Tall x_tile;
    __shared__ Wide w_tile;
    int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    float sums[SUMS] = {};
    // TODO: walk along the inputs, DEPTH at a time
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        int row = top + row_of(i), c = left + column_of(i);
        // TODO: store sums[i], with the bias
    }
}
