// Attention's products on tensor cores. A block of 128 threads owns OWN
// tokens of one head, and each of its warps a band of 16 of them. Tiles of
// PASSING tokens go by. The grid is [heads, batch, tokens / OWN].
#pragma once
#include "cores.cuh"

constexpr int OWN = 64;
constexpr int PASSING = 32;
constexpr int SCORES = PASSING / 2;  // a lane's share of 16 x PASSING

// This block's head, in one part of a [batch, tokens, parts, heads, WIDTH].
template <int WIDTH>
struct Head {
    float* first;
    int pitch, tokens;

    __device__ Head(const float* all, int tokens, int part = 0, int parts = 1)
        : pitch(parts * gridDim.x * WIDTH), tokens(tokens) {
        first = const_cast<float*>(all) + blockIdx.y * tokens * pitch
                + (part * gridDim.x + blockIdx.x) * WIDTH;
    }
};

template <int WIDTH>
struct Parts {
    Head<WIDTH> q, k, v;

    __device__ Parts(const float* all, int tokens)
        : q(all, tokens, 0, 3), k(all, tokens, 1, 3), v(all, tokens, 2, 3) {}
};

// The first of this block's queries. The last ones see the most keys.
__device__ __forceinline__ int heavy_first() {
    return (gridDim.z - 1 - blockIdx.z) * OWN;
}

// A token's figure in a [batch, heads, tokens], such as its lse. Past the
// last token it is 0. One of a row's four lanes stores for them all.
__device__ __forceinline__ float figure(const float* all, int tokens,
                                        int token) {
    int head = blockIdx.y * gridDim.x + blockIdx.x;
    return token < tokens ? all[head * tokens + token] : 0.0f;
}
__device__ __forceinline__ void set_figure(float* all, int tokens, int token,
                                           float value) {
    int head = blockIdx.y * gridDim.x + blockIdx.x;
    if (token < tokens && threadIdx.x % 4 == 0)
        all[head * tokens + token] = value;
}

// A lane holds part of two of its warp's rows. Its element i of a product is
// in the row half_of(i), which is 0 or 1, and in the column place_of(i).
__device__ __forceinline__ int half_of(int i) { return i / 2 % 2; }
__device__ __forceinline__ int place_of(int i) {
    return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
}

// The token of one of those rows, if the block's tokens start at `first`.
__device__ __forceinline__ int token_of(int first, int half) {
    return first + threadIdx.x / 32 * 16 + half * 8 + threadIdx.x % 32 / 4;
}

// Four lanes share a row. These give each the top or the sum of all four.
__device__ __forceinline__ float row_max(float v) {
    v = fmaxf(v, __shfl_xor_sync(~0u, v, 1));
    return fmaxf(v, __shfl_xor_sync(~0u, v, 2));
}
__device__ __forceinline__ float row_sum(float v) {
    v += __shfl_xor_sync(~0u, v, 1);
    return v + __shfl_xor_sync(~0u, v, 2);
}

// A warp's 16 rows, in registers, as the left factor of a product. Rows past
// the last token are zeros.
template <int WIDTH>
struct Band {
    float at[WIDTH / 2];

    __device__ __forceinline__ Band(Head<WIDTH> head, int first) {
#pragma unroll
        for (int i = 0; i < WIDTH / 2; i++) {
            int token = token_of(first, i % 2);
            int place = token * head.pitch + i / 2 * 4 + threadIdx.x % 4;
            at[i] = token < head.tokens ? head.first[place] : 0.0f;
        }
    }
};

// The dot product of one row of two bands.
template <int WIDTH>
__device__ __forceinline__ float dot(const Band<WIDTH>& a,
                                     const Band<WIDTH>& b, int half) {
    float sum = 0.0f;
#pragma unroll
    for (int i = half; i < WIDTH / 2; i += 2) sum += a.at[i] * b.at[i];
    return row_sum(sum);
}

// The spare columns put the floats read together into different banks.
template <int WIDTH>
struct alignas(16) Passing {
    float at[PASSING][WIDTH + 4];
};

// The whole block fills two tiles from the token `start` on, with zeros past
// the last. It has the barriers that this needs, before and after.
template <int WIDTH>
__device__ __forceinline__ void load_both(Passing<WIDTH>& a, Head<WIDTH> of_a,
                                          Passing<WIDTH>& b, Head<WIDTH> of_b,
                                          int start) {
    auto start_one = [&](Passing<WIDTH>& tile, Head<WIDTH> head) {
        start_tile<PASSING, WIDTH>(tile.at, head.first + start * head.pitch,
                                   head.pitch, head.tokens - start, WIDTH);
    };
    __syncthreads();
    start_one(a, of_a);
    start_one(b, of_b);
    await_loads();
    __syncthreads();
}

// scores (16 x PASSING) += band times the transpose of the tile.
template <int WIDTH>
__device__ __forceinline__ void add_scores(float* scores,
                                           const Band<WIDTH>& band,
                                           const Passing<WIDTH>& tile) {
    int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
#pragma unroll
    for (int c = 0; c < WIDTH; c += 8) {
#pragma unroll
        for (int row = 0; row < PASSING; row += 8) {
            const float* from = &tile.at[row + g][c + t];
            float right[2] = {from[0], from[4]};
            mma(scores + row / 2, band.at + c / 2, right);
        }
    }
}

// sums (16 x WIDTH) += weights (16 x PASSING) times the tile. The order of
// a sum is free, so it takes the tile's rows as a lane holds their weights.
template <int WIDTH>
__device__ __forceinline__ void add_weighted(float* sums,
                                             const float* weights,
                                             const Passing<WIDTH>& tile) {
    int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
#pragma unroll
    for (int row = 0; row < PASSING; row += 8) {
        const float* w = weights + row / 2;
        float left[4] = {w[0], w[2], w[1], w[3]};
#pragma unroll
        for (int c = 0; c < WIDTH; c += 8) {
            float right[2] = {tile.at[row + 2 * t][c + g],
                              tile.at[row + 2 * t + 1][c + g]};
            mma(sums + c / 2, left, right);
        }
    }
}

// Stores a warp's sums (16 x WIDTH), but for rows past the last token.
template <int WIDTH>
__device__ __forceinline__ void store(Head<WIDTH> head, int first,
                                      const float* sums) {
#pragma unroll
    for (int i = 0; i < WIDTH / 2; i += 2) {
        int token = token_of(first, half_of(i));
        float* pair = head.first + token * head.pitch + place_of(i);
        if (token < head.tokens)
            *reinterpret_cast<float2*>(pair) = {sums[i], sums[i + 1]};
    }
}
