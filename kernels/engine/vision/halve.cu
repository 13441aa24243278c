// The usual max pooling, 2x2 windows side by side, on pictures with even sides and channels in
// fours. pool.cu spends most of its time on index arithmetic; here that is simpler, and is shared
// by four channels. Both kernels take one thread for each of the output's n float4s.
#include "numbers.cuh"

// Where a tap of output i's window is. `quads` is a quarter of the number of channels.
__device__ __forceinline__ int source(int i, int tap, int out_width, int quads) {
    int pixel = i / quads, line = pixel / out_width;
    int y = 2 * line + tap / 2, x = 2 * (pixel % out_width) + tap % 2;
    return (y * 2 * out_width + x) * quads + i % quads;
}

__device__ __forceinline__ void compete(float& best, float& winner, float value, int tap) {
    if (value > best || value != value) {
        best = value;
        winner = tap;
    }
}

// With `relu`, zero competes too, as tap -1.
extern "C" __global__ void halve(float4* __restrict__ y, float4* __restrict__ winners,
                                 const float4* __restrict__ x, bool relu, int out_width, int quads,
                                 int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float least = relu ? 0.0f : -infinity();
    float4 best = make_float4(least, least, least, least);
    float4 winner = make_float4(-1.0f, -1.0f, -1.0f, -1.0f);
#pragma unroll
    for (int tap = 0; tap < 4; tap++) {
        float4 value = x[source(i, tap, out_width, quads)];
        compete(best.x, winner.x, value.x, tap);
        compete(best.y, winner.y, value.y, tap);
        compete(best.z, winner.z, value.z, tap);
        compete(best.w, winner.w, value.w, tap);
    }
    y[i] = best;
    winners[i] = winner;
}

// Every input is in exactly one window, so each window can write its own four.
extern "C" __global__ void halve_gradient(float4* __restrict__ dx, const float4* __restrict__ dy,
                                          const float4* __restrict__ winners, int out_width,
                                          int quads, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 gradient = dy[i], winner = winners[i];
#pragma unroll
    for (int tap = 0; tap < 4; tap++) {
        dx[source(i, tap, out_width, quads)] =
            make_float4(winner.x == tap ? gradient.x : 0.0f, winner.y == tap ? gradient.y : 0.0f,
                        winner.z == tap ? gradient.z : 0.0f, winner.w == tap ? gradient.w : 0.0f);
    }
}
