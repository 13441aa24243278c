// Running totals by doubling (Hillis and Steele): add the value 1 back, then 2 back, then 4.
//
// It takes only 8 rounds for 256 elements, but nearly every thread adds in every round.
// Launch: blocks of 256 threads, one thread an element. Each block scans its own stretch; scan
// `totals` in the same way, then finish with scan_add_offsets.

constexpr int BLOCK = 256;

extern "C" __global__ void scan_doubling(const int* in, int* out, int* totals, int n) {
    __shared__ int running[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;
    running[t] = i < n ? in[i] : 0;
    __syncthreads();

    for (int gap = 1; gap < BLOCK; gap *= 2) {
        int earlier = t >= gap ? running[t - gap] : 0;
        __syncthreads();  // everyone has read before anyone writes
        running[t] += earlier;
        __syncthreads();
    }
    if (i < n) out[i] = running[t];
    if (t == BLOCK - 1) totals[blockIdx.x] = running[t];
}
