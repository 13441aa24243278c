// A product that fetches the next tiles while it multiplies the present ones.
//
// With two pairs of tiles in shared memory, the wait for global memory hides behind arithmetic,
// and one barrier a round is enough. Operands are read one depth ahead for the same reason.
// Launch: blocks of 256 threads, one for each 128 x 128 tile of C, x across it and y down it.

constexpr int TILE_M = 128;
constexpr int TILE_N = 128;
constexpr int DEPTH = 8;
constexpr int OWN_M = 8;
constexpr int OWN_N = 8;
constexpr int THREADS = (TILE_M / OWN_M) * (TILE_N / OWN_N);
#include "warp_patches.cuh"

template <bool GUARDED>
__device__ __forceinline__ void multiply(Tiles* tiles, const float* a, const float* b, float* c,
                                         int m, int n, int k) {
    Patches own = warp_patches();
    float sums[OWN_M][OWN_N] = {};
    Share share;
    Operands operands[2];

    fetch<GUARDED>(share, a, b, m, n, k, 0);
    deposit(tiles[0], share);
    __syncthreads();
    read_operands(operands[0], tiles[0], 0, own);

    int now = 0;
    for (int start = 0; start < k; start += DEPTH) {
        // The last round has nothing new to fetch; fetching its own tiles again saves a branch.
        fetch<GUARDED>(share, a, b, m, n, k, start + DEPTH < k ? start + DEPTH : start);
#pragma unroll
        for (int depth = 0; depth < DEPTH; depth++) {
            if (depth == DEPTH - 1) {
                now = 1 - now;
                deposit(tiles[now], share);
                __syncthreads();
            }
            read_operands(operands[(depth + 1) % 2], tiles[now], (depth + 1) % DEPTH, own);
            add_outer_product(sums, operands[depth % 2]);
        }
    }
    store_sums(c, m, n, sums, own);
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
matmul_double_buffer(const float* __restrict__ a, const float* __restrict__ b,
                     float* __restrict__ c, int m, int n, int k) {
    __shared__ Tiles tiles[2];
    // Guards take instructions from the arithmetic, so blocks away from the edges skip them.
    bool inside = (blockIdx.y + 1) * TILE_M <= m && (blockIdx.x + 1) * TILE_N <= n;
    if (inside && k % DEPTH == 0 && n % 4 == 0) multiply<false>(tiles, a, b, c, m, n, k);
    else multiply<true>(tiles, a, b, c, m, n, k);
}
