__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = 0; }
    if (i < n) a[i] *= 2;
}
