// `bins` has 256 counters, which start at zero.
__global__ void histogram(const unsigned char* bytes, unsigned* bins, int n) {
    // TODO: count in shared memory first.
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = thread; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&bins[bytes[i]], 1u);
    }
}
