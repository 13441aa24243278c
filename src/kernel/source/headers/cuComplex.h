// The single-precision part of <cuComplex.h>, for when NVRTC came without NVIDIA's headers.
#pragma once

typedef float2 cuFloatComplex;
typedef float2 cuComplex;

__device__ inline float2 make_cuFloatComplex(float re, float im) { return make_float2(re, im); }
__device__ inline float2 make_cuComplex(float re, float im) { return make_float2(re, im); }
__device__ inline float cuCrealf(float2 z) { return z.x; }
__device__ inline float cuCimagf(float2 z) { return z.y; }
__device__ inline float cuCabsf(float2 z) { return hypotf(z.x, z.y); }
__device__ inline float2 cuConjf(float2 z) { return make_float2(z.x, -z.y); }
__device__ inline float2 cuCaddf(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }
__device__ inline float2 cuCsubf(float2 a, float2 b) { return make_float2(a.x - b.x, a.y - b.y); }
__device__ inline float2 cuCmulf(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
