#pragma once
#include "dot.cuh"

constexpr int TILE = 64;  // rows in a tile, and threads in a block

// Copies TILE rows, from row `start` on. Those past the end are zeros.
template <int WIDTH>
__device__ void load_tile(float (*tile)[WIDTH], const float* rows, int start,
                          int tokens) {
    for (int i = threadIdx.x; i < TILE * WIDTH; i += TILE) {
        int y = i / WIDTH, c = i % WIDTH;
        tile[y][c] = start + y < tokens ? rows[start * WIDTH + i] : 0.0f;
    }
}
