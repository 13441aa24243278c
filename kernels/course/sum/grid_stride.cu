// Summing many elements in a register before the tree begins.
//
// The tree and its barriers are paid once for thousands of elements, not once for 256.
// Launch: up to 1024 blocks of 256 threads; then one block on `totals`.

constexpr int BLOCK = 256;

extern "C" __global__ void sum_grid_stride(const float* in, float* totals, int n) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x;
    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + t; i < n; i += gridDim.x * BLOCK) {
        sum += in[i];
    }
    partial[t] = sum;
    __syncthreads();

    for (int gap = BLOCK / 2; gap > 0; gap /= 2) {
        if (t < gap) partial[t] += partial[t + gap];
        __syncthreads();
    }
    if (t == 0) totals[blockIdx.x] = partial[0];
}
