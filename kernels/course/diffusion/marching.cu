// One step of the heat equation, with each thread marching down a column.
//
// The cell below becomes the cell here, and then the cell above, without leaving its register.
// Launch: blocks of 128 threads, each for 128 columns and 8 rows.
#include "../four.cuh"

constexpr int MARCH = 8;

extern "C" __global__ void diffusion_marching(const float* __restrict__ in,
                                              float* __restrict__ out, int rows, int columns,
                                              float rate) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int top = blockIdx.y * MARCH;
    if (column >= columns) return;

    float above = load_one(in, rows, columns, top - 1, column);
    float here = load_one(in, rows, columns, top, column);
#pragma unroll
    for (int step = 0; step < MARCH; step++) {
        int row = top + step;
        float below = load_one(in, rows, columns, row + 1, column);
        float left = load_one(in, rows, columns, row, column - 1);
        float right = load_one(in, rows, columns, row, column + 1);
        float next = here + rate * (above + below + left + right - 4.0f * here);
        if (row < rows) out[row * columns + column] = next;
        above = here;
        here = below;
    }
}
