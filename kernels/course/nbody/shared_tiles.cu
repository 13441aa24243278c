// Every body's acceleration, with the bodies passing through shared memory a tile at a time.
//
// A block fetches each body once, where each of its 8 warps used to.
// Launch: blocks of 256 threads, n threads or more in all.
#include "gravity.cuh"

constexpr int TILE = 256;

extern "C" __global__ void nbody_shared_tiles(const float4* bodies, float4* accelerations, int n) {
    __shared__ float4 tile[TILE];
    int i = blockIdx.x * TILE + threadIdx.x;
    float4 nothing = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    float4 self = i < n ? bodies[i] : nothing;
    float4 acceleration = nothing;

    for (int start = 0; start < n; start += TILE) {
        // Past the end, the tile is filled with bodies that have no mass.
        int source = start + threadIdx.x;
        tile[threadIdx.x] = source < n ? bodies[source] : nothing;
        __syncthreads();
#pragma unroll 16
        for (int j = 0; j < TILE; j++) {
            add_pull<false>(acceleration, self, tile[j]);
        }
        __syncthreads();
    }
    if (i < n) accelerations[i] = acceleration;
}
