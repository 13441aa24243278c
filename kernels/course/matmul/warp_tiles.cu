// A product in which each warp owns a compact 32 x 64 part of the block's tile.
//
// Only the choice of elements changes (see warp_patches.cuh). A warp now needs 96 different
// floats at each depth where it needed 144, and reads them without bank conflicts.
// Launch: blocks of 256 threads, one for each 128 x 128 tile of C, x across it and y down it.

constexpr int TILE_M = 128;
constexpr int TILE_N = 128;
constexpr int DEPTH = 16;
constexpr int OWN_M = 8;
constexpr int OWN_N = 8;
constexpr int THREADS = (TILE_M / OWN_M) * (TILE_N / OWN_N);
#include "warp_patches.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, 2)
matmul_warp_tiles(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ Tiles tiles;
    Patches own = warp_patches();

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
