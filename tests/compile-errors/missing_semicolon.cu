__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = a[i]
    a[i] = 2 * x;
}
