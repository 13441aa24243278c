// Looks up one row of a table for each id. One thread an output value.
#include "numbers.cuh"

extern "C" __global__ void embedding(float* __restrict__ y, const float* __restrict__ table,
                                     const float* __restrict__ ids, float no_word, int rows,
                                     int width, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float id = ids[i / width];
    if (id >= 0.0f && id < rows)
        y[i] = table[(int)id * width + i % width];
    else
        y[i] = id == no_word ? 0.0f : not_a_number();
}
