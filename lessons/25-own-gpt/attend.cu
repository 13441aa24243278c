#include "bands.cuh"

// qkv is [batch, tokens, 3, heads, WIDTH], and out the same with one part.
template <int WIDTH>
__global__ void __launch_bounds__(THREADS, 4)
attend(const float* qkv, float* out, float* lse, int tokens) {
    __shared__ Passing<WIDTH> keys, values;
    Parts<WIDTH> in(qkv, tokens);
    int first = heavy_first();
    Band<WIDTH> queries(in.q, first);
    // A lane works on two rows, so it has two of each running figure.
    float top[2] = {-INFINITY, -INFINITY}, total[2] = {};
    float sums[WIDTH / 2] = {};
    for (int start = 0; start < min(first + OWN, tokens); start += PASSING) {
        load_both(keys, in.k, values, in.v, start);
        float s[SCORES] = {};
        // TODO: score, scale, mask, raise the tops, weigh, add to the sums.
        // s[i] and sums[i] are in row h = half_of(i) of this lane's two,
        // which is the query token_of(first, h). The key of s[i] is
        // start + place_of(i). row_max(v) gives the top v of the four lanes
        // that share a row, and the whole warp must call it.
    }
    for (int h = 0; h < 2; h++) {
        total[h] = row_sum(total[h]);
        set_figure(lse, tokens, token_of(first, h), top[h] + logf(total[h]));
    }
    for (int i = 0; i < WIDTH / 2; i++) sums[i] /= total[half_of(i)];
    store(Head<WIDTH>(out, tokens), first, sums);
}
