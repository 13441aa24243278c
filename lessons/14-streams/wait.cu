// Squares n numbers on the GPU, and prints a checksum.
#include <stdio.h>
#include <stdlib.h>

__global__ void square(int* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= x[i];
}

int main(int argc, char** argv) {
    int n = atoi(argv[1]);
    srand(atoi(argv[2]));
    size_t bytes = n * sizeof(int);
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    int *host, *device;
    host = (int*)malloc(bytes);  // TODO: pin it
    cudaMalloc(&device, bytes);
    for (int i = 0; i < n; i++) host[i] = 2 + rand() % 9;

    // TODO: queue these three in `stream`, and then wait for it.
    cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
    square<<<(n + 255) / 256, 256>>>(device, n);
    cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);

    int checksum = 0;
    for (int i = 0; i < n; i++) checksum = (31 * checksum + host[i]) % 9973;
    printf("%d\n", checksum);

    free(host);
    cudaFree(device);
    cudaStreamDestroy(stream);
}
