// The everyday part of <cuda_fp16.h>, for when NVRTC came without NVIDIA's headers.
// Arithmetic goes through float, and each result is rounded back.
#pragma once

struct __align__(2) __half {
    unsigned short bits;
    __half() = default;
    __device__ __half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
    __device__ operator float() const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    __device__ __half& operator+=(float other) { return *this = *this + other; }
    __device__ __half& operator-=(float other) { return *this = *this - other; }
    __device__ __half& operator*=(float other) { return *this = *this * other; }
    __device__ __half& operator/=(float other) { return *this = *this / other; }
};

struct __align__(4) __half2 {
    __half x, y;
};

typedef __half half;
typedef __half2 half2;

__device__ inline __half __float2half(float a) { return a; }
__device__ inline __half __float2half_rn(float a) { return a; }
__device__ inline float __half2float(__half a) { return a; }
__device__ inline __half __hadd(__half a, __half b) { return a + b; }
__device__ inline __half __hsub(__half a, __half b) { return a - b; }
__device__ inline __half __hmul(__half a, __half b) { return a * b; }
__device__ inline __half __hdiv(__half a, __half b) { return a / b; }
__device__ inline __half __hmax(__half a, __half b) { return fmaxf(a, b); }
__device__ inline __half __hmin(__half a, __half b) { return fminf(a, b); }
__device__ inline __half __hfma(__half a, __half b, __half c) { return fmaf(a, b, c); }

__device__ inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
__device__ inline __half2 __float2half2_rn(float a) { return {a, a}; }
__device__ inline float2 __half22float2(__half2 a) { return make_float2(a.x, a.y); }
__device__ inline float __low2float(__half2 a) { return a.x; }
__device__ inline float __high2float(__half2 a) { return a.y; }
__device__ inline __half2 __hadd2(__half2 a, __half2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ inline __half2 __hmul2(__half2 a, __half2 b) { return {a.x * b.x, a.y * b.y}; }
__device__ inline __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

__device__ inline __half atomicAdd(__half* address, __half value) {
    __half old;
    asm volatile("atom.add.noftz.f16 %0, [%1], %2;"
                 : "=h"(old.bits) : "l"(address), "h"(value.bits) : "memory");
    return old;
}
