__global__ void halve(const float* a, float* out, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int threads = gridDim.x * blockDim.x;
    // TODO: neighbouring threads are a whole stretch apart.
    int stretch = (n + threads - 1) / threads;
    for (int i = thread * stretch; i < (thread + 1) * stretch && i < n; i++) {
        out[i] = a[i] / 2;
    }
}
