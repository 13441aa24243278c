// A product in which each thread keeps 4 x 4 elements of C in registers.
//
// Eight loads from shared memory now feed 16 multiply-adds, where two used to feed one.
// Launch: blocks of 256 threads, one for each 64 x 64 tile of C, x across it and y down it.
#include "../four.cuh"

constexpr int TILE = 64;   // the side of the block's tile of C
constexpr int DEPTH = 16;  // how far along k one pair of tiles reaches
constexpr int OWN = 4;     // the side of a thread's tile of C
constexpr int SIDE = TILE / OWN;
constexpr int THREADS = SIDE * SIDE;

extern "C" __global__ void __launch_bounds__(THREADS)
matmul_register_tiles(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float a_tile[TILE][DEPTH];
    __shared__ float b_tile[DEPTH][TILE];
    int top = blockIdx.y * TILE;
    int left = blockIdx.x * TILE;
    // A thread's rows and columns are SIDE apart, so that neighbouring threads stay neighbours.
    int x = threadIdx.x % SIDE;
    int y = threadIdx.x / SIDE;

    float sums[OWN][OWN] = {};
    for (int start = 0; start < k; start += DEPTH) {
#pragma unroll
        for (int round = 0; round < TILE * DEPTH / THREADS; round++) {
            int i = round * THREADS + threadIdx.x;
            a_tile[i / DEPTH][i % DEPTH] = load_one(a, m, k, top + i / DEPTH, start + i % DEPTH);
            b_tile[i / TILE][i % TILE] = load_one(b, k, n, start + i / TILE, left + i % TILE);
        }
        __syncthreads();

#pragma unroll
        for (int depth = 0; depth < DEPTH; depth++) {
            float from_a[OWN], from_b[OWN];
            for (int i = 0; i < OWN; i++) from_a[i] = a_tile[y + i * SIDE][depth];
            for (int j = 0; j < OWN; j++) from_b[j] = b_tile[depth][x + j * SIDE];
            for (int i = 0; i < OWN; i++) {
                for (int j = 0; j < OWN; j++) sums[i][j] += from_a[i] * from_b[j];
            }
        }
        __syncthreads();
    }

    for (int i = 0; i < OWN; i++) {
        for (int j = 0; j < OWN; j++) {
            int row = top + y + i * SIDE;
            int column = left + x + j * SIDE;
            if (row < m && column < n) c[row * n + column] = sums[i][j];
        }
    }
}
