// One block of 256 threads; n is at most 256.
__global__ void running_totals(const int* a, int* out, int n) {
    __shared__ int running[256];
    int t = threadIdx.x;
    running[t] = t < n ? a[t] : 0;
    __syncthreads();
    // TODO: the rounds.
    if (t < n) out[t] = running[t];
}
