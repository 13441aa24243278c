#include "bands.cuh"

// dqkv is shaped like qkv. This fills its queries' part, and delta.
template <int WIDTH>
__global__ void __launch_bounds__(THREADS, 3)
attend_dq(const float* qkv, const float* out, const float* dout,
          const float* lse, float* dqkv, float* delta, int tokens) {
    __shared__ Passing<WIDTH> keys, values;
    Parts<WIDTH> in(qkv, tokens);
    int first = heavy_first();
    Band<WIDTH> queries(in.q, first), douts({dout, tokens}, first);
    float sums[WIDTH / 2] = {}, own_lse[2], own_delta[2];
    for (int h = 0; h < 2; h++) {
        own_lse[h] = figure(lse, tokens, token_of(first, h));
        own_delta[h] = dot(Band<WIDTH>({out, tokens}, first), douts, h);
        set_figure(delta, tokens, token_of(first, h), own_delta[h]);
    }
    float scale = rsqrtf(WIDTH);
    for (int start = 0; start < min(first + OWN, tokens); start += PASSING) {
        load_both(keys, in.k, values, in.v, start);
        float s[SCORES] = {}, ds[SCORES] = {};
        add_scores(s, queries, keys);
        add_scores(ds, douts, values);  // the slopes of the weights
        for (int i = 0; i < SCORES; i++) {
            int h = half_of(i);
            bool is_seen = start + place_of(i) <= token_of(first, h);
            float weight = is_seen ? __expf(s[i] * scale - own_lse[h]) : 0.0f;
            ds[i] = weight * (ds[i] - own_delta[h]) * scale;
        }
        add_weighted(sums, ds, keys);
    }
    store(Parts<WIDTH>(dqkv, tokens).q, first, sums);
}

// Here the bands are keys, and the queries pass by.
template <int WIDTH>
__global__ void __launch_bounds__(THREADS, 2)
attend_dkv(const float* qkv, const float* dout, const float* lse,
           const float* delta, float* dqkv, int tokens) {
    __shared__ Passing<WIDTH> queries, douts;
    Parts<WIDTH> in(qkv, tokens), slopes(dqkv, tokens);
    int first = blockIdx.z * OWN;
    Band<WIDTH> keys(in.k, first), values(in.v, first);
    float k_sums[WIDTH / 2] = {}, v_sums[WIDTH / 2] = {};
    float scale = rsqrtf(WIDTH);
    for (int start = first; start < tokens; start += PASSING) {
        load_both(queries, in.q, douts, {dout, tokens}, start);
        // These are the transposes of the other kernel's.
        float s[SCORES] = {}, ds[SCORES] = {};
        add_scores(s, keys, queries);
        add_scores(ds, values, douts);
        for (int i = 0; i < SCORES; i++) {
            // A query is now a column, so its figures change along a row.
            int query = start + place_of(i);
            float weight = __expf(s[i] * scale - figure(lse, tokens, query));
            s[i] = token_of(first, half_of(i)) <= query ? weight : 0.0f;
            ds[i] = s[i] * (ds[i] - figure(delta, tokens, query)) * scale;
        }
        add_weighted(v_sums, s, douts);
        add_weighted(k_sums, ds, queries);
    }
    store(slopes.k, first, k_sums);
    store(slopes.v, first, v_sums);
}
