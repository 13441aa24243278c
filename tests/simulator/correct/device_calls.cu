// Recursion, function pointers, local arrays passed down, and `malloc`, all under divergence.
#include <cstdio>

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int square(int n) { return n * n; }

__device__ void append(int* list, int& count, int value) {
    int scratch[2] = {value, value};
    list[count++] = scratch[value % 2];
}

struct Range { int start, step; };

__global__ void run(Range range, int* out) {
    int t = threadIdx.x, list[3], count = 0;
    range.start += t * range.step;
    int (*function)(int) = t % 3 ? fibonacci : square;
    append(list, count, function(range.start));
    if (t % 2) append(list, count, 1000);
    int* heap = (int*)malloc(count * sizeof(int));
    memcpy(heap, list, count * sizeof(int));
    out[t] = 0;
    for (int k = 0; k < count; k++) out[t] += heap[k];
    free(heap);
}

int main() {
    int *out, result[7];
    cudaMalloc(&out, sizeof result);
    run<<<1, 7>>>(Range{2, 2}, out);
    cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
    for (int value : result) printf("%d\n", value);
    cudaFree(out);
}
