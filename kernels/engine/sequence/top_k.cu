// The k largest values of each row, largest first, with their positions. One block a row.
// Each round finds the best value that ranks after the last one found; of equals, the leftmost.
#include "block.cuh"

extern "C" __global__ void top_k(float* __restrict__ values, float* __restrict__ positions,
                                 const float* __restrict__ x, int k, int width) {
    x += blockIdx.x * width;
    float last = infinity();
    int last_position = -1;
    for (int round = 0; round < k; round++) {
        float best = -infinity();
        int position = width;
        for (int i = threadIdx.x; i < width; i += blockDim.x) {
            float value = x[i] == x[i] ? x[i] : -infinity();  // NaN ranks last
            bool is_left = value < last || (value == last && i > last_position);
            if (is_left && (position == width || value > best)) {
                best = value;
                position = i;
            }
        }
        last = block_max(best);
        last_position = -block_max(best == last ? -position : -width);
        if (threadIdx.x == 0) {
            values[blockIdx.x * k + round] = last;
            positions[blockIdx.x * k + round] = last_position;
        }
    }
}
