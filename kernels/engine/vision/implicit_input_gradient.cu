// The gradient of a convolution's input, on tensor cores.
// Cards before Ampere and exact arithmetic use expand.cu instead.
#include "implicit.cuh"

// The weights [filter][tap][channel], seen as a matrix [tap and filter][channel].
struct WeightsByTap {
    static const int RUN = 4;
    const float* values;
    Divisor filters;
    int rows, channels;

    __device__ __forceinline__ Place find(int row, int channel) const {
        int taps = filters.quotient(rows);
        int offset = (filters.remainder(row) * taps + filters.quotient(row)) * channels + channel;
        return {offset, bool((row < rows) & (channel < channels))};
    }
};

// With stride 1, the input's gradient is itself a convolution: of the output's gradient, with the
// window turned round. `e` expands dy, so its channels are the filters.
template <class Tiles>
__device__ __forceinline__ void input_gradient(float* dx, const float* dy, const float* weight,
                                               Expansion e, int channels) {
    Result<true> out = {dx, e.pixels, channels, nullptr, false};
    WeightsByTap weights = {weight, e.channels, e.window_values, channels};
    Tiles::template product<true, false>(out, Expanded<4>{dy, e}, weights, 0, e.window_values);
}

extern "C" __global__ void __launch_bounds__(Small::THREADS)
small(float* dx, const float* dy, const float* weight, Expansion e, int channels) {
    input_gradient<Small>(dx, dy, weight, e, channels);
}

extern "C" __global__ void __launch_bounds__(Tall::THREADS)
tall(float* dx, const float* dy, const float* weight, Expansion e, int channels) {
    input_gradient<Tall>(dx, dy, weight, e, channels);
}

extern "C" __global__ void __launch_bounds__(Wide::THREADS)
wide(float* dx, const float* dy, const float* weight, Expansion e, int channels) {
    input_gradient<Wide>(dx, dy, weight, e, channels);
}
