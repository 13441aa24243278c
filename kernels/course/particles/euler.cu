// Tracers moved by Euler's method: one look at the flow for each step.
//
// Not a rung but a contrast. Halving dt halves its error, and cuts Runge-Kutta's 16 times or more.
// Launch: blocks of 256 threads, n threads or more in all.
#include "vortex.cuh"

extern "C" __global__ void particles_euler(float* x, float* y, int n, float t, float dt,
                                           int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float2 p = make_float2(x[i], y[i]);
    for (int step = 0; step < steps; step++) {
        p = moved(p, velocity<false>(p, t + step * dt), dt);
    }
    x[i] = p.x;
    y[i] = p.y;
}
