#include <cstdio>

__global__ void pick(int* out) {
    int best;
    if (threadIdx.x > 0) best = 1;
    out[threadIdx.x] = best;
}

int main() {
    int *device, host[4];
    cudaMalloc(&device, sizeof host);
    pick<<<1, 4>>>(device);
    cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
    printf("%d\n", host[0]);  // error[uninitialized]: `best` starts without a value
}
