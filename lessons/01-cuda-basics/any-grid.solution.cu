// Changes the sign of all n elements, with a grid of any size.
__global__ void negate(float* a, int n) {
    int stride = gridDim.x * blockDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) {
        a[i] = -a[i];
    }
}
