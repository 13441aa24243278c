// What generated kernels are made of. `:explain` shows those of a model.
// All arithmetic is in floats, whatever the arrays hold. A truth is 0 or 1.
#pragma once
#include "bfloat16.cuh"
#include "numbers.cuh"
#include "random.cuh"

// The compiler may merge `a * b + c` into one instruction that rounds once, in one kernel and not in
// another. It leaves this product alone, so a value that is worked out twice comes out the same.
__device__ __forceinline__ float times(float a, float b) { return __fmul_rn(a, b); }

struct Truth {
    unsigned char byte;
};

__device__ __forceinline__ float widened(Truth value) { return value.byte != 0 ? 1.0f : 0.0f; }

__device__ __forceinline__ void put(float& to, float value) { to = value; }
__device__ __forceinline__ void put(Truth& to, float value) { to.byte = value != 0.0f; }

template <class T>
__device__ __forceinline__ float rounded(float value) {
    T held;
    put(held, value);
    return widened(held);
}

// N neighbouring values, which move in one instruction.
template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
    T values[N];
};

// How many of N neighbours that is: the widest instruction moves 16 bytes.
template <class T, int N>
struct Packing {
    static const int COUNT = sizeof(T) * N > 16 ? 16 / sizeof(T) : N;
};

template <class T, int N>
__device__ __forceinline__ void load(float (&to)[N], const T* from) {
    const int COUNT = Packing<T, N>::COUNT;
#pragma unroll
    for (int first = 0; first < N; first += COUNT) {
        Pack<T, COUNT> pack = *(const Pack<T, COUNT>*)(from + first);
#pragma unroll
        for (int j = 0; j < COUNT; j++) to[first + j] = widened(pack.values[j]);
    }
}

template <class T, int N>
__device__ __forceinline__ void gather(float (&to)[N], const T* from, unsigned spacing) {
#pragma unroll
    for (int j = 0; j < N; j++) to[j] = widened(from[j * spacing]);
}

template <class T, int N>
__device__ __forceinline__ void store(T* to, const float (&from)[N]) {
    const int COUNT = Packing<T, N>::COUNT;
#pragma unroll
    for (int first = 0; first < N; first += COUNT) {
        Pack<T, COUNT> pack;
#pragma unroll
        for (int j = 0; j < COUNT; j++) put(pack.values[j], from[first + j]);
        *(Pack<T, COUNT>*)(to + first) = pack;
    }
}

// A column's value in the row of a table that an id names. 2^24 names no word, and gives zeros.
__device__ __forceinline__ float look_up(const float* column, float id, float rows, float width) {
    bool is_word = id >= 0.0f && id < rows;
    float value = column[is_word ? (int)id * (int)width : 0];
    return is_word ? value : id == 16777216.0f ? 0.0f : not_a_number();
}

enum Reduction { SUM, MAX, MIN };

// The result of folding no values.
template <int HOW>
__device__ __forceinline__ float nothing() {
    return HOW == SUM ? 0.0f : HOW == MAX ? -infinity() : infinity();
}

template <int HOW>
__device__ __forceinline__ void fold(float& result, float value) {
    result = HOW == SUM ? result + value : HOW == MAX ? larger(result, value) : smaller(result, value);
}

template <int HOW, int N>
__device__ __forceinline__ void clear(float (&totals)[N]) {
#pragma unroll
    for (int j = 0; j < N; j++) totals[j] = nothing<HOW>();
}

template <int HOW, int ITEMS, int N>
__device__ __forceinline__ void clear(float (&totals)[ITEMS][N]) {
#pragma unroll
    for (int k = 0; k < ITEMS; k++) clear<HOW>(totals[k]);
}

// Joins the values of the LANES threads that share a row, and gives all of them the result.
// Those are part of one warp, or else they are the whole block.
template <int HOW, int LANES>
__device__ __forceinline__ float fold_row(float value) {
    const int IN_WARP = LANES < 32 ? LANES : 32;
    unsigned sharers = 0xffffffffu >> (32 - IN_WARP) << (threadIdx.y * IN_WARP % 32);
#pragma unroll
    for (int distance = IN_WARP / 2; distance > 0; distance /= 2)
        fold<HOW>(value, __shfl_xor_sync(sharers, value, distance));
    if (LANES > 32) {
        __shared__ float of_warp[LANES / IN_WARP];
        if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
        __syncthreads();
        value = of_warp[0];
#pragma unroll
        for (int warp = 1; warp < LANES / 32; warp++) fold<HOW>(value, of_warp[warp]);
        __syncthreads();  // the next call writes of_warp again
    }
    return value;
}

// Joins the totals of the threads that have the same columns, always in one order, and stores them.
// The block is made of whole warps, and every thread makes the call.
template <int HOW, int N>
__device__ __forceinline__ void store_total(float* to, float (&totals)[N], bool is_inside) {
    for (int distance = 16; distance >= blockDim.x; distance /= 2) {
#pragma unroll
        for (int j = 0; j < N; j++) fold<HOW>(totals[j], __shfl_xor_sync(0xffffffffu, totals[j], distance));
    }
    unsigned threads = blockDim.x * blockDim.y, apart = max(blockDim.x, 32u);
    if (threads > apart) {
        __shared__ float of_thread[N][256];
#pragma unroll
        for (int j = 0; j < N; j++) of_thread[j][threadIdx.y * blockDim.x + threadIdx.x] = totals[j];
        __syncthreads();
        for (unsigned other = threadIdx.x + apart; threadIdx.y == 0 && other < threads; other += apart) {
#pragma unroll
            for (int j = 0; j < N; j++) fold<HOW>(totals[j], of_thread[j][other]);
        }
        __syncthreads();  // the next call writes of_thread again
    }
    if (threadIdx.y == 0 && is_inside) store(to, totals);
}
