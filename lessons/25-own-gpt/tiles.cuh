// What the three products share: tiles, and their product on tensor cores.
// A block of 128 threads works out a SIDE x SIDE square of the result.
#pragma once
#include "cores.cuh"

constexpr int SIDE = 128;
constexpr int DEPTH = 16;
constexpr int SUMS = SIDE * SIDE / THREADS;  // for each thread

// A tile lies as its matrix does, so that loading it is coalesced. The spare
// columns put the floats that a warp reads together into different banks.
template <int ROWS, int COLUMNS>
struct alignas(16) Tile {
    float at[ROWS][COLUMNS + (COLUMNS == DEPTH ? 4 : 8)];
};
using Tall = Tile<SIDE, DEPTH>;  // the sum runs along each row
using Wide = Tile<DEPTH, SIDE>;  // the sum runs down each column

// The whole block starts filling a tile from (top, left) of a matrix, with
// zeros beyond the matrix's edges.
template <int ROWS, int COLUMNS>
__device__ __forceinline__ void start_load(Tile<ROWS, COLUMNS>& tile,
                                           const float* matrix, int rows,
                                           int columns, int top, int left) {
    start_tile<ROWS, COLUMNS>(tile.at, matrix + top * columns + left, columns,
                              rows - top, columns - left);
}

__device__ __forceinline__ float pick(const Tall& tile, int side, int depth) {
    return tile.at[side][depth];
}
__device__ __forceinline__ float pick(const Wide& tile, int side, int depth) {
    return tile.at[depth][side];
}

// Where in the block's square this thread's sums[i] belongs. A warp has a
// quarter of it, in 4 x 8 pieces of the shape that `mma` gives. Each piece
// is transposed, so that eight lanes store eight neighbours.
__device__ __forceinline__ int row_of(int i) {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    return warp % 2 * 64 + i / 4 % 8 * 8 + lane % 4 * 2 + i % 2;
}
__device__ __forceinline__ int column_of(int i) {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    return warp / 2 * 64 + i / 32 * 16 + i / 2 % 2 * 8 + lane / 4;
}

// Adds the product of two tiles to the sums: `a` gives the square's rows and
// `b` its columns. Either may be tall or wide.
template <class A, class B>
__device__ __forceinline__ void multiply(float* sums, const A& a,
                                         const B& b) {
#if __CUDA_ARCH__ >= 800
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int row = warp % 2 * 64 + lane / 4, column = warp / 2 * 64 + lane / 4;
#pragma unroll
    for (int start = 0; start < DEPTH; start += 8) {
        int depth = start + lane % 4;
        float of_a[16];
#pragma unroll
        for (int j = 0; j < 16; j++)
            of_a[j] = pick(a, row + j / 2 * 8, depth + j % 2 * 4);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float of_b[4];
#pragma unroll
            for (int r = 0; r < 4; r++) {
                int side = column + i * 16 + r % 2 * 8;
                of_b[r] = pick(b, side, depth + r / 2 * 4);
            }
#pragma unroll
            for (int j = 0; j < 8; j++)
                mma(sums + 32 * i + 4 * j, of_b, of_a + 2 * j);
        }
    }
#else
    // A card before Ampere has no TF32, and does better with plain floats.
    for (int depth = 0; depth < DEPTH; depth++) {
#pragma unroll
        for (int i = 0; i < SUMS; i++)
            sums[i] +=
                pick(a, row_of(i), depth) * pick(b, column_of(i), depth);
    }
#endif
}
