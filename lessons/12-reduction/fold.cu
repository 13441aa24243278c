__global__ void block_sums(const float* a, float* totals, int n) {
    __shared__ float partial[256];
    int t = threadIdx.x;
    int i = blockIdx.x * 256 + t;
    partial[t] = i < n ? a[i] : 0.0f;
    __syncthreads();
    for (int gap = 1; gap < 256; gap *= 2) {  // TODO
        int place = 2 * gap * t;
        if (place < 256) partial[place] += partial[place + gap];
        __syncthreads();
    }
    if (t == 0) totals[blockIdx.x] = partial[0];
}
