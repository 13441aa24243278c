// A tree that folds the upper half onto the lower half.
//
// Neighbouring threads touch neighbouring floats, so there are no bank conflicts.
// Launch: blocks of 256 threads, one thread an element; again on `totals` until one is left.

constexpr int BLOCK = 256;

extern "C" __global__ void sum_sequential(const float* in, float* totals, int n) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;
    partial[t] = i < n ? in[i] : 0.0f;
    __syncthreads();

    for (int gap = BLOCK / 2; gap > 0; gap /= 2) {
        if (t < gap) partial[t] += partial[t + gap];
        __syncthreads();
    }
    if (t == 0) totals[blockIdx.x] = partial[0];
}
