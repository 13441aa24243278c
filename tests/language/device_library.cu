// What kernels use beyond plain C: half, vector types, cooperative groups, atomics and both sides.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cassert>
#include <cstdio>
namespace cg = cooperative_groups;

__constant__ float weights[3] = {0.25f, 0.5f, 0.25f};
__device__ int launches;
__device__ float add(float a, float b) { return a + b; }
__device__ float (*chosen)(float, float) = add;
constexpr int kWarp = 32;

__host__ __device__ inline float3 operator+(float3 a, float3 b) { return make_float3(a.x + b.x, a.y + b.y, a.z + b.z); }
__host__ __device__ const char* side() {
#ifdef __CUDA_ARCH__
    return threadIdx.x == 0 ? "device" : "another thread";
#else
    return "host";
#endif
}

template <class T> struct SharedMemory {
    __device__ inline operator T*() {
        extern __shared__ int memory[];
        return (T*)memory;
    }
};

template <class Element> struct alignas(16) Packed {
    static constexpr size_t size = sizeof(int4) / sizeof(Element);
    Element payload[size];
    Packed() = default;
    __device__ explicit Packed(int4 bits) { memcpy(&payload, &bits, sizeof(bits)); }
    __device__ Element& operator[](int index) { return payload[index]; }
};

__device__ float atomic_max(float* address, float value) {
    int *word = (int*)address, old = atomicAdd(word, 0), assumed;
    do {
        assumed = old;
        old = atomicCAS(word, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (assumed != old);
    return __int_as_float(old);
}

template <class T, unsigned Threads, class F>
__global__ void __launch_bounds__(Threads) reduce(const T* __restrict__ in, T* out, F change) {
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<kWarp> warp = cg::tiled_partition<kWarp>(block);
    T* partial = SharedMemory<T>();
    T sum = cg::reduce(warp, change(__ldg(in + block.thread_rank())), cg::plus<T>{});
    if (warp.thread_rank() == 0) partial[warp.meta_group_rank()] = sum;
    cg::sync(block);
    if (threadIdx.x == 0) {
#pragma unroll
        for (int i = 1; i < Threads / kWarp; ++i) sum = chosen(sum, partial[i]);
        *out = sum;
    }
    atomic_max(out + 1, in[threadIdx.x]);
}
struct Square { __device__ float operator()(float x) const { return x * x; } };

__global__ void halves(const float* in) {
    assert(blockDim.x == 1);
    Packed<float> four(*reinterpret_cast<const int4*>(in + 4));
    float copy[4];
    reinterpret_cast<float4*>(copy)[0] = reinterpret_cast<const float4*>(in)[2];
    half h = __float2half(0.1f), total = 0;
    for (int i = 0; i < four.size; i++) total += h * (half)four[i];
    half2 both = __hfma2(__floats2half2_rn(1, 2), __half2half2(h), make_half2(total, total));
    __nv_bfloat16 rough = 3.14159f;
    float3 v = make_float3(copy[0], copy[1], weights[1]) + float3{1, 1, 1};
    dim3 shape = blockDim;
    printf("%s %.6f %.6f %g %d %g %g %u\n", side(), __half2float(total), __high2float(both), (float)rough, h > total, v.x, v.z, shape.y);
    printf("%d %d %d %x %d %d\n", __popc(0xf0), __clz(1), __ffs(8), __brev(1), __float2int_rn(2.5f), min(3, -launches++));
}

int main() {
    float host[64], *in, *out, result[2];
    for (int i = 0; i < 64; i++) host[i] = i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc((void**)&out, sizeof result);
    cudaMemset(out, 0, sizeof result);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    reduce<float, 64> << <1, dim3(64), 2 * sizeof(float) >> > (in, out, Square());
    cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
    printf("%s %g %g\n", side(), result[0], result[1]);
    void (*kernel)(const float*) = halves;
    kernel<<<1, 1>>>(in);
    cudaDeviceSynchronize();
    int count;
    cudaMemcpyFromSymbol(&count, launches, sizeof count);
    printf("%d\n", count);
    cudaFree(in);
    cudaFree(out);
}
