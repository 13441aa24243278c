#include <stdio.h>

__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] *= 2;
}

int main() {
    float a[4] = {1, 2, 3, 4};
    twice<<<1, 32>>>(a, 4);
    cudaDeviceSynchronize();
    printf("%g\n", a[3]);
}
