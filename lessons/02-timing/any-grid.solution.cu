// Doubles all n elements of a, however few threads there are.
__global__ void twice(float* a, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) {
        a[i] *= 2;
    }
}
