// Atomic operations built from a first look and a compare-and-swap loop.
#include <cstdio>

__device__ float largest = -1;
__device__ int longest;

__device__ void atomic_max(float* address, float value) {
    int old = *(int*)address, assumed;
    do {
        assumed = old;
        old = atomicCAS((int*)address, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (assumed != old);
}

__global__ void find() {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomic_max(&largest, i * 37 % 101 * 0.5f);
    if (i % 77 > longest) atomicMax(&longest, i % 77);
}

__global__ void show() { printf("%.1f %d\n", largest, longest); }

int main() {
    find<<<4, 96>>>();
    show<<<1, 1>>>();
    printf("the host prints first\n");
    cudaDeviceSynchronize();
}
