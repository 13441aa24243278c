// Transposing through a 64 x 64 tile, with many loads in flight.
//
// Each thread asks for all of its floats before it uses any, so their waits overlap, and each
// stretch of a row that a block touches is twice as long.
// Launch: blocks of 64 x 8 threads, one for each tile; x counts tiles down `in`, y across it.

constexpr int TILE = 64;
constexpr int BLOCK_ROWS = 8;
constexpr int PER_THREAD = TILE / BLOCK_ROWS;

extern "C" __global__ void __launch_bounds__(TILE * BLOCK_ROWS)
transpose_large_tile(const float* __restrict__ in, float* __restrict__ out, int rows,
                     int columns) {
    __shared__ float tile[TILE][TILE + 1];
    // Blocks that run together write neighbouring stretches of the same rows of `out`.
    int top = blockIdx.x * TILE;
    int left = blockIdx.y * TILE;
    int x = threadIdx.x;

    float loaded[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        int y = i * BLOCK_ROWS + threadIdx.y;
        bool inside = top + y < rows && left + x < columns;
        loaded[i] = inside ? in[(top + y) * columns + left + x] : 0.0f;
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        tile[i * BLOCK_ROWS + threadIdx.y][x] = loaded[i];
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        int y = i * BLOCK_ROWS + threadIdx.y;
        if (left + y < columns && top + x < rows) {
            out[(left + y) * rows + top + x] = tile[x][y];
        }
    }
}
