// Counting bytes that arrive sixteen to a load.
//
// `bins` must start as zeros.
// Launch: up to 1024 blocks of 256 threads, one thread for each bin.

constexpr int BINS = 256;

__device__ __forceinline__ void count_word(unsigned* counts, unsigned word) {
    for (int shift = 0; shift < 32; shift += 8) {
        atomicAdd(&counts[(word >> shift) & 255], 1u);
    }
}

extern "C" __global__ void histogram_vector(const unsigned char* in, unsigned* bins, int n) {
    __shared__ unsigned counts[BINS];
    counts[threadIdx.x] = 0;
    __syncthreads();

    const uint4* sixteens = reinterpret_cast<const uint4*>(in);
    int thread = blockIdx.x * BINS + threadIdx.x;
    for (int i = thread; i < n / 16; i += gridDim.x * BINS) {
        uint4 words = sixteens[i];
        count_word(counts, words.x);
        count_word(counts, words.y);
        count_word(counts, words.z);
        count_word(counts, words.w);
    }
    // Up to fifteen bytes are left over at the end.
    if (thread < n % 16) atomicAdd(&counts[in[n - 1 - thread]], 1u);
    __syncthreads();

    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
