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
        // TODO: find each weight and dscore, and add to the sums. Element i
        // is for the query token_of(first, half_of(i)) and the key
        // start + place_of(i).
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
        float s[SCORES] = {}, ds[SCORES] = {};
        // TODO: the same, turned round. figure(lse, tokens, query) gives a
        // query's lse, and figure(delta, tokens, query) its delta.
    }
    store(slopes.k, first, k_sums);
    store(slopes.v, first, v_sums);
}
