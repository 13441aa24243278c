// Each block waits for the one after it, which has not started when it does.
#include <cstdio>

__device__ volatile int ready[6];
__device__ int totals[6];

__global__ void chain() {
    __shared__ int before;
    int b = blockIdx.x;
    if (threadIdx.x == 0) {
        before = 0;
        if (b + 1 < gridDim.x) {
            while (ready[b + 1] == 0) {}
            __threadfence();
            before = totals[b + 1];
        }
    }
    __syncthreads();
    if (threadIdx.x == 40) {
        totals[b] = before + b * b;
        __threadfence();
        ready[b] = 1;
    }
}

int main() {
    chain<<<6, 64>>>();
    int result[6];
    cudaMemcpyFromSymbol(result, totals, sizeof result);
    for (int value : result) printf("%d\n", value);
}
