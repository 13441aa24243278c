// Blocks have 256 threads.
__global__ void differences(const float* a, float* out, int n) {
    int t = threadIdx.x;
    int i = blockIdx.x * blockDim.x + t;
    __shared__ float near[257];
    if (i < n) near[t + 1] = a[i];
    if (t == 0) near[0] = i > 0 ? a[i - 1] : 0.0f;
    __syncthreads();
    if (i < n) out[i] = near[t + 1] - near[t];
}
