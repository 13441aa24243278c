#include "tiles.cuh"  // the helpers that your file came with

template <int WIDTH>
__global__ void flash_forward(const float* q, const float* k, const float* v,
                              float* out, float* lse, int tokens) {
    __shared__ float keys[TILE][WIDTH], values[TILE][WIDTH];
    int head = blockIdx.y * tokens * WIDTH;
    q += head;  k += head;  v += head;  out += head;
    lse += blockIdx.y * tokens;
    int first = blockIdx.x * TILE, query = first + threadIdx.x;
    float own[WIDTH] = {}, sums[WIDTH] = {};
    if (query < tokens)
        for (int c = 0; c < WIDTH; c++) own[c] = q[query * WIDTH + c];
    float top = -INFINITY, total = 0.0f;
    // The bound is the block's, so all its threads reach the same barriers.
    // Tiles after the block's own are masked for every one of them.
    for (int start = 0; start <= first; start += TILE) {
        load_tile<WIDTH>(keys, k, start, tokens);
        load_tile<WIDTH>(values, v, start, tokens);
        __syncthreads();
        for (int j = 0; j < TILE && start + j <= query; j++) {
            float score = dot<WIDTH>(own, keys[j]) * rsqrtf(WIDTH);
            float higher = fmaxf(top, score);
            float shrink = expf(top - higher), weight = expf(score - higher);
            top = higher;
            total = total * shrink + weight;
            for (int c = 0; c < WIDTH; c++)
                sums[c] = sums[c] * shrink + weight * values[j][c];
        }
        __syncthreads();  // a quick thread must not refill a tile in use
    }
    // Spare threads leave only now: they had their part of each tile to load.
    if (query >= tokens) return;
    for (int c = 0; c < WIDTH; c++) out[query * WIDTH + c] = sums[c] / total;
    // The total was taken against the top, so its log needs the top back.
    lse[query] = top + logf(total);
}
