// Transposing through a tile with one spare column.
//
// Each row now starts one bank later than the row above, so a column lies in 32 different banks
// and is read in one pass.
// Launch: blocks of 32 x 8 threads, one for each 32 x 32 tile of `in`, x along its rows.

constexpr int TILE = 32;
constexpr int BLOCK_ROWS = 8;

extern "C" __global__ void transpose_padded(const float* in, float* out, int rows,
                                            int columns) {
    __shared__ float tile[TILE][TILE + 1];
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
