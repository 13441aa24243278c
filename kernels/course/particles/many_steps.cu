// Many steps in one launch.
//
// Tracers do not affect one another, so each can stay in registers from first step to last.
// Launch: blocks of 256 threads, n threads or more in all.
#include "vortex.cuh"

extern "C" __global__ void particles_many_steps(float* x, float* y, int n, float t, float dt,
                                                int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float2 p = make_float2(x[i], y[i]);
    for (int step = 0; step < steps; step++) {
        p = runge_kutta<false>(p, t + step * dt, dt);
    }
    x[i] = p.x;
    y[i] = p.y;
}
