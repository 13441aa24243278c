// One step for tracers kept as one array for each field.
//
// Only the fields that the step needs are moved, and every access coalesces.
// Launch: blocks of 256 threads, n threads or more in all, once for each step.
#include "vortex.cuh"

extern "C" __global__ void particles_arrays(float* x, float* y, int n, float t, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float2 p = runge_kutta<false>(make_float2(x[i], y[i]), t, dt);
    x[i] = p.x;
    y[i] = p.y;
}
