// Looks up one row of a table for each id. A row of threads copies one, four values at a turn each.
#include "numbers.cuh"

extern "C" __global__ void embedding(float* __restrict__ y, const float* __restrict__ table,
                                     const float* __restrict__ ids, float no_word, int rows,
                                     int width, int places) {
    int place = blockIdx.x * blockDim.y + threadIdx.y;
    if (place >= places) return;
    float id = ids[place], otherwise = id == no_word ? 0.0f : not_a_number();
    bool is_word = id >= 0.0f && id < rows;
    for (int first = threadIdx.x; first < width; first += 4 * blockDim.x) {
        float values[4];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            int column = first + k * blockDim.x;
            values[k] = is_word && column < width ? table[(int)id * width + column] : otherwise;
        }
#pragma unroll
        for (int k = 0; k < 4; k++) {
            int column = first + k * blockDim.x;
            if (column < width) y[place * width + column] = values[k];
        }
    }
}
