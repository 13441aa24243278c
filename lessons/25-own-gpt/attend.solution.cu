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
        float s[SCORES] = {}, higher[2] = {top[0], top[1]}, shrink[2];
        add_scores(s, queries, keys);
        for (int i = 0; i < SCORES; i++) {
            int h = half_of(i);
            bool is_seen = start + place_of(i) <= token_of(first, h);
            s[i] = is_seen ? s[i] * rsqrtf(WIDTH) : -INFINITY;
            higher[h] = fmaxf(higher[h], s[i]);
        }
        for (int h = 0; h < 2; h++) {
            // The product adds up four lanes' weights, so they share a top.
            higher[h] = row_max(higher[h]);
            shrink[h] = __expf(top[h] - higher[h]);
            top[h] = higher[h];
            total[h] *= shrink[h];
        }
        for (int i = 0; i < SCORES; i++) {
            s[i] = __expf(s[i] - top[half_of(i)]);
            total[half_of(i)] += s[i];
        }
        for (int i = 0; i < WIDTH / 2; i++) sums[i] *= shrink[half_of(i)];
        add_weighted(sums, s, values);
    }
    for (int h = 0; h < 2; h++) {
        total[h] = row_sum(total[h]);
        set_figure(lse, tokens, token_of(first, h), top[h] + logf(total[h]));
    }
    for (int i = 0; i < WIDTH / 2; i++) sums[i] /= total[half_of(i)];
    store(Head<WIDTH>(out, tokens), first, sums);
}
