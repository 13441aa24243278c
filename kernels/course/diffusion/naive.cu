// One step of the heat equation, with one thread for each cell.
//
// A cell moves towards its four neighbours at `rate`, which is stable up to 0.25. Beyond the
// edges the plate is held at zero. Each cell is loaded five times; the caches absorb most of that.
// Launch: blocks of 32 x 8 threads that cover the plate.
#include "../four.cuh"

extern "C" __global__ void diffusion_naive(const float* in, float* out, int rows, int columns,
                                           float rate) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= rows || column >= columns) return;

    float here = in[row * columns + column];
    float above = load_one(in, rows, columns, row - 1, column);
    float below = load_one(in, rows, columns, row + 1, column);
    float left = load_one(in, rows, columns, row, column - 1);
    float right = load_one(in, rows, columns, row, column + 1);
    out[row * columns + column] = here + rate * (above + below + left + right - 4.0f * here);
}
