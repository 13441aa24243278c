// Reads a result that has only been asked for.
#include <stdio.h>

__global__ void twice(float* x) { x[0] *= 2; }

int main() {
    float *host, *device;
    cudaMallocHost(&host, 4);
    cudaMalloc(&device, 4);
    host[0] = 21;

    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMemcpyAsync(device, host, 4, cudaMemcpyHostToDevice, stream);
    twice<<<1, 1, 0, stream>>>(device);
    cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, stream);
    printf("%g\n", host[0]);

    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    cudaFree(device);
    cudaFreeHost(host);
}
