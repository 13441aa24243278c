// The gradient of a convolution's weights, on tensor cores.
// Cards before Ampere and exact arithmetic use expand.cu instead.
#include "implicit.cuh"

// dw[filter][.] = sum over all pixels of dy[pixel][filter] * expanded x[pixel][.]
// The result is small and the sum long, so each blockIdx.z takes `share` pixels (a multiple of
// DEPTH) and writes a part of its own, to be added up later.
template <class Tiles, int RUN>
__device__ __forceinline__ void weight_gradient(float* parts, const float* dy, const float* x,
                                                Expansion e, int filters, int share) {
    float* part = parts + blockIdx.z * filters * e.window_values;
    Result<RUN == 4> out = {part, filters, e.window_values, nullptr, false};
    RowMajor<4> gradients = {dy, e.pixels, filters};
    int first = blockIdx.z * share, end = min(first + share, e.pixels);
    Tiles::template product<false, false>(out, gradients, Expanded<RUN>{x, e}, first, end);
}

extern "C" __global__ void __launch_bounds__(Flat::THREADS)
flat(float* parts, const float* dy, const float* x, Expansion e, int filters, int share) {
    weight_gradient<Flat, 4>(parts, dy, x, e, filters, share);
}

extern "C" __global__ void __launch_bounds__(Square::THREADS)
square(float* parts, const float* dy, const float* x, Expansion e, int filters, int share) {
    weight_gradient<Square, 4>(parts, dy, x, e, filters, share);
}

extern "C" __global__ void __launch_bounds__(Small::THREADS)
odd_channels(float* parts, const float* dy, const float* x, Expansion e, int filters, int share) {
    weight_gradient<Small, 1>(parts, dy, x, e, filters, share);
}
