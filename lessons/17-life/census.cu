// Counts the live cells of a board.
// This is a whole program, as you might build with nvcc.
#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>

template <int BLOCK>
__global__ void census(const uint8_t* cells, int n, unsigned* total) {
    unsigned mine = 0;
    int first = blockIdx.x * BLOCK + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * BLOCK) mine += cells[i];
    atomicAdd(total, mine);
}

int main() {
    const int n = 1000;
    uint8_t* cells;
    unsigned *total, result;
    cudaMalloc(&cells, n);
    cudaMalloc(&total, sizeof(unsigned));
    cudaMemset(cells, 1, n);
    cudaMemset(total, 0, sizeof(unsigned));
    census<256><<<2, 256>>>(cells, n, total);
    cudaMemcpy(&result, total, sizeof(unsigned), cudaMemcpyDeviceToHost);
    printf("%u of %d cells are alive\n", result, n);
    cudaFree(cells);
    cudaFree(total);
}
