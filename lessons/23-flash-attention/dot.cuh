// The dot product of two rows of a head.
#pragma once

template <int WIDTH>
__device__ float dot(const float* a, const float* b) {
    float sum = 0.0f;
    for (int c = 0; c < WIDTH; c++) sum += a[c] * b[c];
    return sum;
}
