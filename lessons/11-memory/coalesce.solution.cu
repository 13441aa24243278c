__global__ void halve(const float* a, float* out, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int threads = gridDim.x * blockDim.x;
    for (int i = thread; i < n; i += threads) {
        out[i] = a[i] / 2;
    }
}
