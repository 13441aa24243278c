// One step of the heat equation, marching down four columns at once with 16-byte loads.
//
// Most left and right neighbours are now in the thread's own registers as well. The march
// is short because a longer one measured slower.
// Launch: blocks of 128 threads, each for 512 columns and 2 rows.
#include "../four.cuh"

constexpr int MARCH = 2;

__device__ __forceinline__ float relax(float here, float around, float rate) {
    return here + rate * (around - 4.0f * here);
}

extern "C" __global__ void diffusion_vector(const float* __restrict__ in, float* __restrict__ out,
                                            int rows, int columns, float rate) {
    int column = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    int top = blockIdx.y * MARCH;
    if (column >= columns) return;

    float4 above = load_four(in, rows, columns, top - 1, column);
    float4 here = load_four(in, rows, columns, top, column);
#pragma unroll
    for (int step = 0; step < MARCH; step++) {
        int row = top + step;
        float4 below = load_four(in, rows, columns, row + 1, column);
        float left = load_one(in, rows, columns, row, column - 1);
        float right = load_one(in, rows, columns, row, column + 4);
        float4 next = make_float4(relax(here.x, above.x + below.x + left + here.y, rate),
                                  relax(here.y, above.y + below.y + here.x + here.z, rate),
                                  relax(here.z, above.z + below.z + here.y + here.w, rate),
                                  relax(here.w, above.w + below.w + here.z + right, rate));
        store_four(out, rows, columns, row, column, next);
        above = here;
        here = below;
    }
}
