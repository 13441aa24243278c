// The same tree, with the work given to the lowest-numbered threads.
//
// Whole warps now work or rest together. But neighbouring threads reach ever further apart, and
// land in the same banks of shared memory.
// Launch: blocks of 256 threads, one thread an element; again on `totals` until one is left.

constexpr int BLOCK = 256;

extern "C" __global__ void sum_packed_threads(const float* in, float* totals, int n) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;
    partial[t] = i < n ? in[i] : 0.0f;
    __syncthreads();

    for (int gap = 1; gap < BLOCK; gap *= 2) {
        int place = 2 * gap * t;
        if (place < BLOCK) partial[place] += partial[place + gap];
        __syncthreads();
    }
    if (t == 0) totals[blockIdx.x] = partial[0];
}
