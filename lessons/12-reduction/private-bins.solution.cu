// `bins` has 256 counters, which start at zero.
__global__ void histogram(const unsigned char* bytes, unsigned* bins, int n) {
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();  // cleared
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = thread; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&counts[bytes[i]], 1u);
    }
    __syncthreads();  // counted
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
