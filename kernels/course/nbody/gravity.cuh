// The pull of one body on another. A body is a float4: its place in x, y, z and its mass in w.
#pragma once

// Added to each squared distance: close passes stay finite, and a body's pull on itself is zero.
constexpr float SOFTENING = 0.01f;

// FAST takes the hardware's reciprocal square root in place of an exact root and a division.
template <bool FAST>
__device__ __forceinline__ void add_pull(float4& acceleration, float4 self, float4 other) {
    float dx = other.x - self.x;
    float dy = other.y - self.y;
    float dz = other.z - self.z;
    float squared = SOFTENING + dx * dx + dy * dy + dz * dz;
    float inverse = FAST ? rsqrtf(squared) : 1.0f / sqrtf(squared);
    float strength = other.w * inverse * inverse * inverse;
    acceleration.x += strength * dx;
    acceleration.y += strength * dy;
    acceleration.z += strength * dz;
}
