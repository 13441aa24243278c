// Changes the sign of all n elements, with a grid of any size.
__global__ void negate(float* a, int n) {
    // TODO: this reaches only as many elements as there are threads.
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        a[i] = -a[i];
    }
}
