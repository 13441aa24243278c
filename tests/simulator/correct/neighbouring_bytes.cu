// Threads write neighbouring bytes, padded structs are copied whole, and unset values only move.
#include <cstdio>

struct Tagged { char tag; double value; int unused; };

__global__ void fill(char* letters, Tagged* items, const float* spare, float* copy) {
    extern __shared__ short staged[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    staged[t] = 'a' + i % 26;
    __syncthreads();
    letters[i] = staged[blockDim.x - 1 - t];
    Tagged item;
    item.tag = letters[i];
    item.value = i / 4.0;
    items[i] = item;
    copy[i] = spare[i];
}

int main() {
    const int n = 35;
    char* letters;
    Tagged* items;
    float *spare, *copy;
    cudaMallocHost(&letters, n + 1);
    cudaMalloc(&items, n * sizeof(Tagged));
    cudaMalloc(&spare, n * sizeof(float));
    cudaMalloc(&copy, n * sizeof(float));
    letters[n] = 0;
    fill<<<5, 7, 7 * sizeof(short)>>>(letters, items, spare, copy);
    Tagged last;
    cudaMemcpy(&last, items + n - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("%s %c %g\n", letters, last.tag, last.value);
    cudaFreeHost(letters);
    cudaDeviceReset();
}
