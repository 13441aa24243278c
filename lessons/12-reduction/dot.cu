// The grid is 4 blocks of 128 threads, whatever n is.
__global__ void dot_product(const float* a, const float* b, float* total,
                            int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    // TODO
}
