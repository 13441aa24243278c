#include <cooperative_groups/memcpy_async.h>
__global__ void fetch(int* a) {
    __shared__ int tile[32];
    cooperative_groups::memcpy_async(cooperative_groups::this_thread_block(), tile, a, sizeof tile);
    a[32 + threadIdx.x] = tile[threadIdx.x];  // error[race]: with `cooperative_groups::wait(group)`
}
int main() { int* a; cudaMalloc(&a, 256); cudaMemset(a, 0, 256); fetch<<<1, 32>>>(a); }
