// Blocks have 256 threads.
__global__ void differences(const float* a, float* out, int n) {
    int t = threadIdx.x;
    int i = blockIdx.x * blockDim.x + t;
    // TODO: go through shared memory.
    if (i < n) out[i] = a[i] - (i > 0 ? a[i - 1] : 0.0f);
}
