// Every body's acceleration, with each thread reading all the bodies from global memory.
//
// Launch: blocks of 256 threads, n threads or more in all.
#include "gravity.cuh"

extern "C" __global__ void nbody_naive(const float4* bodies, float4* accelerations, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 self = bodies[i];
    float4 acceleration = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int j = 0; j < n; j++) {
        add_pull<false>(acceleration, self, bodies[j]);
    }
    accelerations[i] = acceleration;
}
