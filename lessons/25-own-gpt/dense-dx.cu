#include "tiles.cuh"

// dx = dy w^T. dy is rows x outputs, and w is inputs x outputs.
// blockIdx.x counts squares across dx, and blockIdx.y down it.
__global__ void __launch_bounds__(THREADS, 3)
dense_dx(const float* dy, const float* w, float* dx,
         int rows, int inputs, int outputs) {
    // TODO
}
