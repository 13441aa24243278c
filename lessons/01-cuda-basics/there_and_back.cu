#include <stdio.h>

__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] *= 2;
}

int main() {
    float a[4] = {1, 2, 3, 4};
    float* on_device;
    cudaMalloc((void**)&on_device, sizeof(a));
    cudaMemcpy(on_device, a, sizeof(a), cudaMemcpyHostToDevice);
    twice<<<1, 32>>>(on_device, 4);
    cudaMemcpy(a, on_device, sizeof(a), cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    printf("%g %g %g %g\n", a[0], a[1], a[2], a[3]);
}
