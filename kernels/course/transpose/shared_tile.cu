// Transposing through a tile in shared memory, so that reads and writes both run along rows.
//
// The walk down a column now happens in shared memory. But a column of this tile lies in one of
// the 32 banks, and a bank serves one thread at a time.
// Launch: blocks of 32 x 8 threads, one for each 32 x 32 tile of `in`, x along its rows.

constexpr int TILE = 32;
constexpr int BLOCK_ROWS = 8;

extern "C" __global__ void transpose_shared_tile(const float* in, float* out, int rows,
                                                 int columns) {
    __shared__ float tile[TILE][TILE];
    int top = blockIdx.y * TILE;
    int left = blockIdx.x * TILE;
    int x = threadIdx.x;

    for (int step = 0; step < TILE; step += BLOCK_ROWS) {
        int y = step + threadIdx.y;
        if (top + y < rows && left + x < columns) {
            tile[y][x] = in[(top + y) * columns + left + x];
        }
    }
    __syncthreads();

    // Row y of the output's tile is column y of the input's.
    for (int step = 0; step < TILE; step += BLOCK_ROWS) {
        int y = step + threadIdx.y;
        if (left + y < columns && top + x < rows) {
            out[(left + y) * rows + top + x] = tile[x][y];
        }
    }
}
