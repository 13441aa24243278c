// Computes in one stream with what another stream is still uploading.
#include <stdio.h>

__global__ void twice(float* x) { x[0] *= 2; }

int main() {
    float *host, *device;
    cudaMallocHost(&host, 4);
    cudaMalloc(&device, 4);
    host[0] = 21;
    cudaStream_t copying, computing;
    cudaStreamCreate(&copying);
    cudaStreamCreate(&computing);

    cudaMemcpyAsync(device, host, 4, cudaMemcpyHostToDevice, copying);
    twice<<<1, 1, 0, computing>>>(device);
    cudaDeviceSynchronize();
    cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost);
    printf("%g\n", host[0]);

    cudaStreamDestroy(copying);
    cudaStreamDestroy(computing);
    cudaFree(device);
    cudaFreeHost(host);
}
