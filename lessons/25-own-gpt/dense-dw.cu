#include "tiles.cuh"

// dw += x^T dy. x is rows x inputs, and dy is rows x outputs.
// blockIdx.x counts squares across dw, and blockIdx.y down it.
__global__ void __launch_bounds__(THREADS, 3)
dense_dw(const float* x, const float* dy, float* dw,
         int rows, int inputs, int outputs) {
    // TODO
}
