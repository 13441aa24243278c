// One step for tracers kept as an array of structs.
//
// The step needs 8 bytes of each tracer, but memory moves all 32.
// Launch: blocks of 256 threads, n threads or more in all, once for each step.
#include "vortex.cuh"

struct Tracer {
    float x, y;
    float start_x, start_y;
    float red, green, blue, radius;
};

extern "C" __global__ void particles_structs(Tracer* tracers, int n, float t, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float2 p = runge_kutta<false>(make_float2(tracers[i].x, tracers[i].y), t, dt);
    tracers[i].x = p.x;
    tracers[i].y = p.y;
}
