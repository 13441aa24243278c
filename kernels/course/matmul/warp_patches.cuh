// The layout of warp tiles: each warp owns a compact part of the block's tile of C.
#pragma once
#include "tiles.cuh"

// A warp's lanes stand in 4 rows of 8, on neighbouring patches. So one read of B covers 32
// neighbouring floats, one for each bank, and lanes that want the same floats get them together.
constexpr int LANE_ROWS = 4;
constexpr int LANE_COLUMNS = 32 / LANE_ROWS;
constexpr int WARP_M = LANE_ROWS * OWN_M;
constexpr int WARP_N = LANE_COLUMNS * OWN_N;

__device__ __forceinline__ Patches warp_patches() {
    int warp = threadIdx.x / 32;
    int lane = threadIdx.x % 32;
    int row = warp / (TILE_N / WARP_N) * WARP_M + lane / LANE_COLUMNS * 4;
    int column = warp % (TILE_N / WARP_N) * WARP_N + lane % LANE_COLUMNS * 4;
    Patches own = {row, column, 4 * LANE_ROWS, 4 * LANE_COLUMNS};
    return own;
}
