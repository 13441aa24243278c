// A product that stages square tiles of A and B in shared memory.
//
// Each float is fetched from global memory once for the block, and then used by 16 threads.
// Launch: blocks of 16 x 16 threads that cover C, x across it and y down it.

constexpr int TILE = 16;

extern "C" __global__ void matmul_shared_tiles(const float* a, const float* b, float* c, int m,
                                               int n, int k) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    int x = threadIdx.x;
    int y = threadIdx.y;
    int column = blockIdx.x * TILE + x;
    int row = blockIdx.y * TILE + y;

    float sum = 0.0f;
    for (int start = 0; start < k; start += TILE) {
        // Zeros past the edges add nothing, and every thread stays to reach the barriers.
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0.0f;
        __syncthreads();

        for (int i = 0; i < TILE; i++) {
            sum += a_tile[y][i] * b_tile[i][x];
        }
        __syncthreads();  // nobody refills the tiles while others still read them
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
