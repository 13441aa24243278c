#include "tiles.cuh"  // the helpers that your file came with

template <int WIDTH>
__global__ void flash_dq(const float* q, const float* k, const float* v,
                         const float* out, const float* dout,
                         const float* lse, float* dq, float* delta,
                         int tokens) {
    __shared__ float keys[TILE][WIDTH], values[TILE][WIDTH];
    int head = blockIdx.y * tokens * WIDTH;
    q += head;  k += head;  v += head;
    out += head;  dout += head;  dq += head;
    lse += blockIdx.y * tokens;  delta += blockIdx.y * tokens;
    int first = blockIdx.x * TILE, query = first + threadIdx.x;
    float own[WIDTH] = {}, own_dout[WIDTH] = {}, sums[WIDTH] = {};
    float own_lse = 0.0f, own_delta = 0.0f;
    if (query < tokens) {
        for (int c = 0; c < WIDTH; c++) {
            own[c] = q[query * WIDTH + c];
            own_dout[c] = dout[query * WIDTH + c];
        }
        own_lse = lse[query];
        own_delta = dot<WIDTH>(own_dout, out + query * WIDTH);
        delta[query] = own_delta;  // the next kernel needs it too
    }
    float scale = rsqrtf(WIDTH);
    for (int start = 0; start <= first; start += TILE) {
        load_tile<WIDTH>(keys, k, start, tokens);
        load_tile<WIDTH>(values, v, start, tokens);
        __syncthreads();
        for (int j = 0; j < TILE && start + j <= query; j++) {
            // With the row's lse the weight is final: nothing has to shrink.
            float weight = expf(dot<WIDTH>(own, keys[j]) * scale - own_lse);
            float dweight = dot<WIDTH>(own_dout, values[j]);
            float dscore = weight * (dweight - own_delta);
            for (int c = 0; c < WIDTH; c++) sums[c] += dscore * keys[j][c];
        }
        __syncthreads();
    }
    if (query >= tokens) return;
    // Every term has the factor `scale`, so it is applied once, here.
    for (int c = 0; c < WIDTH; c++) dq[query * WIDTH + c] = sums[c] * scale;
}
