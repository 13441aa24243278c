// Counting bytes into the block's own bins in shared memory, merged once at the end.
//
// `bins` must start as zeros.
// Launch: up to 1024 blocks of 256 threads, one thread for each bin.

constexpr int BINS = 256;

extern "C" __global__ void histogram_private_bins(const unsigned char* in, unsigned* bins, int n) {
    __shared__ unsigned counts[BINS];
    counts[threadIdx.x] = 0;
    __syncthreads();

    for (int i = blockIdx.x * BINS + threadIdx.x; i < n; i += gridDim.x * BINS) {
        atomicAdd(&counts[in[i]], 1u);
    }
    __syncthreads();

    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
