// The simulator's benchmark: a naive matrix product in a kernel, checked by a loop on the host.
// A plain C++ compiler builds the host's loop alone, for comparison. See docs/simulator.md.
#include <cstdio>
#include <vector>

#ifndef N
#define N 512
#endif

#ifdef __CUDACC__
__host__ __device__
#endif
float dot(const float* a, const float* b, int row, int column, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    return sum;
}

#ifdef __CUDACC__
__global__ void product(const float* a, const float* b, float* c, int n) {
    int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
    if (row < n && column < n) c[row * n + column] = dot(a, b, row, column, n);
}
#endif

int main() {
    std::vector<float> a(N * N), expected(N * N);
    for (int i = 0; i < N * N; i++) a[i] = i % 7;
    for (int i = 0; i < N * N; i++) expected[i] = dot(a.data(), a.data(), i / N, i % N, N);
    std::vector<float> found = expected;
#ifdef __CUDACC__
    float *in, *out;
    size_t bytes = N * N * sizeof(float);
    cudaMalloc(&in, bytes);
    cudaMalloc(&out, bytes);
    cudaMemcpy(in, a.data(), bytes, cudaMemcpyHostToDevice);
    product<<<dim3((N + 15) / 16, (N + 15) / 16), dim3(16, 16)>>>(in, in, out, N);
    cudaMemcpy(found.data(), out, bytes, cudaMemcpyDeviceToHost);
    cudaFree(in);
    cudaFree(out);
#endif
    printf("%g\n", found[N * N - 1]);
    return found != expected;
}
