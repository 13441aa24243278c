// Every thread takes one lock, so lanes of one warp have to wait for each other.
#include <cstdio>

__device__ int mutex, counter;

__device__ void lock() {
    while (atomicCAS(&mutex, 0, 1) != 0) {}
    __threadfence();
}

__device__ void unlock() {
    __threadfence();
    atomicExch(&mutex, 0);
}

__global__ void count() {
    lock();
    counter += threadIdx.x;
    unlock();
}

int main() {
    count<<<3, 70>>>();
    int result;
    cudaMemcpyFromSymbol(&result, counter, sizeof result);
    printf("%d\n", result);
}
