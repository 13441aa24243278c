#include "tiles.cuh"  // the helpers that your file came with

template <int WIDTH>
__global__ void flash_dkv(const float* q, const float* k, const float* v,
                          const float* dout, const float* lse,
                          const float* delta, float* dk, float* dv,
                          int tokens) {
    __shared__ float queries[TILE][WIDTH], douts[TILE][WIDTH];
    int head = blockIdx.y * tokens * WIDTH;
    q += head;  k += head;  v += head;
    dout += head;  dk += head;  dv += head;
    lse += blockIdx.y * tokens;  delta += blockIdx.y * tokens;
    int first = blockIdx.x * TILE, key = first + threadIdx.x;
    float own_k[WIDTH] = {}, own_v[WIDTH] = {};
    if (key < tokens) {
        for (int c = 0; c < WIDTH; c++) {
            own_k[c] = k[key * WIDTH + c];
            own_v[c] = v[key * WIDTH + c];
        }
    }
    float k_sums[WIDTH] = {}, v_sums[WIDTH] = {}, scale = rsqrtf(WIDTH);
    // The mask from the other side: a key is seen by the queries from it on.
    for (int start = first; start < tokens; start += TILE) {
        load_tile<WIDTH>(queries, q, start, tokens);
        load_tile<WIDTH>(douts, dout, start, tokens);
        __syncthreads();
        for (int i = 0; i < TILE && start + i < tokens; i++) {
            // Skipping, not starting later, keeps a warp on one row at once.
            if (start + i < key) continue;
            // The softmax ran along the query's row: use its lse and delta.
            float score = dot<WIDTH>(own_k, queries[i]) * scale;
            float weight = expf(score - lse[start + i]);
            for (int c = 0; c < WIDTH; c++) v_sums[c] += weight * douts[i][c];
            float dweight = dot<WIDTH>(own_v, douts[i]);
            float dscore = weight * (dweight - delta[start + i]);
            for (int c = 0; c < WIDTH; c++)
                k_sums[c] += dscore * queries[i][c];
        }
        __syncthreads();
    }
    if (key >= tokens) return;
    for (int c = 0; c < WIDTH; c++) {
        dk[key * WIDTH + c] = k_sums[c] * scale;
        dv[key * WIDTH + c] = v_sums[c];
    }
}
