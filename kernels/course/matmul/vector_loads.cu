// A product whose loads all move 16 bytes, with 8 x 8 elements of C to a thread.
//
// Four load instructions now feed 64 multiply-adds. tiles.cuh has the loads themselves.
// Launch: blocks of 256 threads, one for each 128 x 128 tile of C, x across it and y down it.

constexpr int TILE_M = 128;
constexpr int TILE_N = 128;
constexpr int DEPTH = 16;
constexpr int OWN_M = 8;
constexpr int OWN_N = 8;
constexpr int THREADS = (TILE_M / OWN_M) * (TILE_N / OWN_N);
#include "tiles.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, 2)
matmul_vector_loads(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ Tiles tiles;
    // Each thread owns one solid square, and the threads fill the tile row by row.
    int x = threadIdx.x % (TILE_N / OWN_N);
    int y = threadIdx.x / (TILE_N / OWN_N);
    Patches own = {y * OWN_M, x * OWN_N, 4, 4};

    float sums[OWN_M][OWN_N] = {};
    for (int start = 0; start < k; start += DEPTH) {
        Share share;
        fetch<true>(share, a, b, m, n, k, start);
        deposit(tiles, share);
        __syncthreads();

#pragma unroll
        for (int depth = 0; depth < DEPTH; depth++) {
            Operands operands;
            read_operands(operands, tiles, depth, own);
            add_outer_product(sums, operands);
        }
        __syncthreads();
    }
    store_sums(c, m, n, sums, own);
}
