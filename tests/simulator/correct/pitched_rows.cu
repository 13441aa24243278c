// Pitched memory, a symbol's address, and more shared memory than the default allows.
#include <cstdio>

__device__ float weights[3];

__global__ void scale(float* image, size_t pitch, const float* by) {
    extern __shared__ float far[];
    float* row = (float*)((char*)image + blockIdx.x * pitch);
    far[15000 + threadIdx.x] = row[threadIdx.x];
    row[threadIdx.x] = far[15000 + threadIdx.x] * by[blockIdx.x];
}

int main() {
    float image[3][5], chosen[3] = {1, 10, 100}, *pitched, *by;
    for (int i = 0; i < 15; i++) image[i / 5][i % 5] = i;
    size_t pitch;
    cudaMallocPitch(&pitched, &pitch, sizeof image[0], 3);
    cudaMemcpy2D(pitched, pitch, image, sizeof image[0], sizeof image[0], 3, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(weights, chosen, sizeof chosen);
    cudaGetSymbolAddress((void**)&by, weights);
    cudaFuncSetAttribute(scale, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10);
    scale<<<3, 5, 64 << 10>>>(pitched, pitch, by);
    cudaMemcpy2D(image, sizeof image[0], pitched, pitch, sizeof image[0], 3, cudaMemcpyDeviceToHost);
    printf("%g %g %g\n", image[0][4], image[1][4], image[2][4]);
    cudaFree(pitched);
}
