// A vortex on the unit square that slows, reverses, and by t = 8 has undone all its stirring.
#pragma once

constexpr float PI = 3.14159265f;

// FAST takes the hardware's own sine and cosine: one instruction each, and good to about six
// digits for small angles like these.
template <bool FAST>
__device__ __forceinline__ float sine(float angle) { return FAST ? __sinf(angle) : sinf(angle); }

template <bool FAST>
__device__ __forceinline__ float cosine(float angle) { return FAST ? __cosf(angle) : cosf(angle); }

template <bool FAST>
__device__ __forceinline__ float2 velocity(float2 p, float t) {
    float sin_x = sine<FAST>(PI * p.x);
    float sin_y = sine<FAST>(PI * p.y);
    float strength = 2.0f * cosine<FAST>(PI * t / 8.0f) * sin_x * sin_y;
    return make_float2(-strength * sin_x * cosine<FAST>(PI * p.y),
                       strength * sin_y * cosine<FAST>(PI * p.x));
}

__device__ __forceinline__ float2 moved(float2 p, float2 v, float dt) {
    return make_float2(p.x + dt * v.x, p.y + dt * v.y);
}

// The classical Runge-Kutta step: a weighted mean of four looks at the flow.
template <bool FAST>
__device__ __forceinline__ float2 runge_kutta(float2 p, float t, float dt) {
    float2 a = velocity<FAST>(p, t);
    float2 b = velocity<FAST>(moved(p, a, dt / 2), t + dt / 2);
    float2 c = velocity<FAST>(moved(p, b, dt / 2), t + dt / 2);
    float2 d = velocity<FAST>(moved(p, c, dt), t + dt);
    float2 sum = make_float2(a.x + 2 * (b.x + c.x) + d.x, a.y + 2 * (b.y + c.y) + d.y);
    return moved(p, sum, dt / 6);
}
