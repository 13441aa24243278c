// One generation of Conway's Life, with one thread for each cell. A cell is a byte, 0 or 1.
//
// A cell lives on with two or three live neighbours, and is born with three.
// Launch: blocks of 32 x 8 threads that cover the board.
#include "torus.cuh"

extern "C" __global__ void life_naive(const unsigned char* in, unsigned char* out, int rows,
                                      int columns) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= rows || x >= columns) return;

    const unsigned char* above = in + before(y, rows) * columns;
    const unsigned char* here = in + y * columns;
    const unsigned char* below = in + after(y, rows) * columns;
    int left = before(x, columns);
    int right = after(x, columns);
    int neighbours = above[left] + above[x] + above[right] + here[left] + here[right] +
                     below[left] + below[x] + below[right];
    out[y * columns + x] = neighbours == 3 || (neighbours == 2 && here[x]);
}
