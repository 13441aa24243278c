// Many steps in one launch, with the hardware's approximate sine and cosine.
//
// With memory out of the way, sinf and cosf were most of the work: each is dozens of instructions.
// Launch: blocks of 256 threads, n threads or more in all.
#include "vortex.cuh"

extern "C" __global__ void particles_fast_sines(float* x, float* y, int n, float t, float dt,
                                                int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float2 p = make_float2(x[i], y[i]);
    for (int step = 0; step < steps; step++) {
        p = runge_kutta<true>(p, t + step * dt, dt);
    }
    x[i] = p.x;
    y[i] = p.y;
}
