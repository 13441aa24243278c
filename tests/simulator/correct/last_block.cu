// The last block to finish adds up the partial sums of all the others.
#include <cstdio>

__device__ unsigned finished = 0;

__global__ void total(const int* in, int n, int* partial, int* out) {
    __shared__ int sums[64];
    __shared__ bool is_last;
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    sums[t] = i < n ? in[i] : 0;
    for (int reach = 32; reach > 0; reach /= 2) {
        __syncthreads();
        if (t < reach) sums[t] += sums[t + reach];
    }
    if (t == 0) {
        partial[blockIdx.x] = sums[0];
        __threadfence();
        is_last = atomicAdd(&finished, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    if (t < gridDim.x) atomicAdd(out, partial[t]);
    if (t == 0) finished = 0;
}

int main() {
    const int n = 1000;
    int values[n], *in, *partial, *out, sum;
    for (int i = 0; i < n; i++) values[i] = i;
    cudaMalloc(&in, sizeof values);
    cudaMalloc(&partial, 16 * sizeof(int));
    cudaMalloc(&out, sizeof(int));
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, sizeof(int));
    for (int round = 0; round < 2; round++) total<<<16, 64>>>(in, n, partial, out);
    cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDeviceToHost);
    printf("%d\n", sum);
    cudaFree(in), cudaFree(partial), cudaFree(out);
}
