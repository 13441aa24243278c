#include "dot.cuh"  // the helpers that your file came with

template <int WIDTH>
__global__ void walk(const float* q, const float* k, const float* v,
                     float* out, int tokens) {
    int query = blockIdx.x * blockDim.x + threadIdx.x;
    if (query >= tokens) return;
    int head = blockIdx.y * tokens * WIDTH;
    q += head;  k += head;  v += head;  out += head;
    float own[WIDTH], sums[WIDTH] = {};
    for (int c = 0; c < WIDTH; c++) own[c] = q[query * WIDTH + c];
    float top = -INFINITY, total = 0.0f;
    // Stopping at the query is the causal mask.
    for (int key = 0; key <= query; key++) {
        float score = dot<WIDTH>(own, k + key * WIDTH) * rsqrtf(WIDTH);
        float higher = fmaxf(top, score);
        float shrink = expf(top - higher), weight = expf(score - higher);
        top = higher;
        // The total and the sums hold the same weights, so both shrink.
        total = total * shrink + weight;
        for (int c = 0; c < WIDTH; c++)
            sums[c] = sums[c] * shrink + weight * v[key * WIDTH + c];
    }
    // Only now is the total known, so the division comes last.
    for (int c = 0; c < WIDTH; c++) out[query * WIDTH + c] = sums[c] / total;
}
