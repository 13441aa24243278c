// Convolution, bias and ReLU as one matrix product on tensor cores ("implicit GEMM").
// Cards before Ampere and exact arithmetic use expand.cu instead.
#include "implicit.cuh"

// y[pixel][filter] = sum over the window of expanded x[pixel][.] * weight[filter][.]
template <class Tiles, int RUN>
__device__ __forceinline__ void convolve(float* y, const float* x, const float* weight,
                                         const float* bias, bool relu, Expansion e, int filters) {
    Result<true> out = {y, e.pixels, filters, bias, relu};
    RowMajor<RUN> weights = {weight, filters, e.window_values};
    Tiles::template product<true, true>(out, Expanded<RUN>{x, e}, weights, 0, e.window_values);
}

extern "C" __global__ void __launch_bounds__(Small::THREADS)
small(float* y, const float* x, const float* weight, const float* bias, bool relu,
      Expansion e, int filters) {
    convolve<Small, 4>(y, x, weight, bias, relu, e, filters);
}

extern "C" __global__ void __launch_bounds__(Tall::THREADS)
tall(float* y, const float* x, const float* weight, const float* bias, bool relu,
     Expansion e, int filters) {
    convolve<Tall, 4>(y, x, weight, bias, relu, e, filters);
}

extern "C" __global__ void __launch_bounds__(Wide::THREADS)
wide(float* y, const float* x, const float* weight, const float* bias, bool relu,
     Expansion e, int filters) {
    convolve<Wide, 4>(y, x, weight, bias, relu, e, filters);
}

extern "C" __global__ void __launch_bounds__(Tall::THREADS)
odd_channels(float* y, const float* x, const float* weight, const float* bias, bool relu,
             Expansion e, int filters) {
    convolve<Tall, 1>(y, x, weight, bias, relu, e, filters);
}
