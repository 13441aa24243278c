// One generation of Life from a tile in shared memory, with a halo of its neighbours.
//
// Each cell is loaded from global memory about once, not nine times. But the caches had been
// serving those loads already, and there are now more instructions for each byte.
// Launch: blocks of 32 x 8 threads that cover the board.

constexpr int WIDTH = 32;
constexpr int HEIGHT = 8;

extern "C" __global__ void life_shared_tile(const unsigned char* in, unsigned char* out, int rows,
                                            int columns) {
    __shared__ unsigned char tile[HEIGHT + 2][WIDTH + 2];
    int top = blockIdx.y * HEIGHT;
    int left = blockIdx.x * WIDTH;
    int thread = threadIdx.y * WIDTH + threadIdx.x;

    for (int i = thread; i < (HEIGHT + 2) * (WIDTH + 2); i += WIDTH * HEIGHT) {
        int y = i / (WIDTH + 2);
        int x = i % (WIDTH + 2);
        int row = (top + y - 1 + rows) % rows;
        int column = (left + x - 1 + columns) % columns;
        tile[y][x] = in[row * columns + column];
    }
    __syncthreads();

    int x = threadIdx.x;
    int y = threadIdx.y;
    if (top + y >= rows || left + x >= columns) return;
    int alive = tile[y + 1][x + 1];
    int neighbours = -alive;
    for (int i = 0; i < 3; i++) {
        neighbours += tile[y + i][x] + tile[y + i][x + 1] + tile[y + i][x + 2];
    }
    out[(top + y) * columns + left + x] = neighbours == 3 || (neighbours == 2 && alive);
}
