// One step of the heat equation from a tile in shared memory, with a halo of its neighbours.
//
// Each cell is loaded about once. That pays on cards with small caches; on the others the
// barrier and the halo's scattered loads cost more than they save.
// Launch: blocks of 32 x 8 threads that cover the plate.
#include "../four.cuh"

constexpr int WIDTH = 32;
constexpr int HEIGHT = 8;

extern "C" __global__ void diffusion_halo(const float* in, float* out, int rows, int columns,
                                          float rate) {
    __shared__ float tile[HEIGHT + 2][WIDTH + 2];
    int column = blockIdx.x * WIDTH + threadIdx.x;
    int row = blockIdx.y * HEIGHT + threadIdx.y;
    int x = threadIdx.x + 1;
    int y = threadIdx.y + 1;

    float here = load_one(in, rows, columns, row, column);
    tile[y][x] = here;
    if (y == 1) tile[0][x] = load_one(in, rows, columns, row - 1, column);
    if (y == HEIGHT) tile[y + 1][x] = load_one(in, rows, columns, row + 1, column);
    if (x == 1) tile[y][0] = load_one(in, rows, columns, row, column - 1);
    if (x == WIDTH) tile[y][x + 1] = load_one(in, rows, columns, row, column + 1);
    __syncthreads();

    if (row >= rows || column >= columns) return;
    float around = tile[y - 1][x] + tile[y + 1][x] + tile[y][x - 1] + tile[y][x + 1];
    out[row * columns + column] = here + rate * (around - 4.0f * here);
}
