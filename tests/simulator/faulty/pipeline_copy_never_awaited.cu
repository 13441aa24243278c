#include <cuda/pipeline>
__global__ void fetch(int* a) {
    __shared__ int tile[32];
    auto pipeline = cuda::make_pipeline();
    cuda::memcpy_async(&tile[threadIdx.x], &a[threadIdx.x], sizeof(int), pipeline);
    a[32 + threadIdx.x] = tile[threadIdx.x];  // error[race]: and then its `consumer_wait()`
}
int main() { int* a; cudaMalloc(&a, 256); cudaMemset(a, 0, 256); fetch<<<1, 32>>>(a); }
