// Summing by a tree in shared memory: in each round, every other survivor adds its neighbour.
//
// The working threads are scattered over all the warps, so each warp runs the addition with most
// of its lanes switched off.
// Launch: blocks of 256 threads, one thread an element; again on `totals` until one is left.

constexpr int BLOCK = 256;

extern "C" __global__ void sum_divergent(const float* in, float* totals, int n) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;
    partial[t] = i < n ? in[i] : 0.0f;
    __syncthreads();

    for (int gap = 1; gap < BLOCK; gap *= 2) {
        if (t % (2 * gap) == 0) partial[t] += partial[t + gap];
        __syncthreads();
    }
    if (t == 0) totals[blockIdx.x] = partial[0];
}
