// Running totals by a tree (Brent and Kung): sums go up the tree, and are then handed down.
//
// It makes about 2 additions an element where doubling makes 7, but its strides bring bank
// conflicts and it needs as many barriers.
// Launch: as scan_doubling.

constexpr int BLOCK = 256;

extern "C" __global__ void scan_tree(const int* in, int* out, int* totals, int n) {
    __shared__ int running[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;
    running[t] = i < n ? in[i] : 0;
    __syncthreads();

    for (int gap = 1; gap < BLOCK; gap *= 2) {
        int place = 2 * gap * (t + 1) - 1;
        if (place < BLOCK) running[place] += running[place - gap];
        __syncthreads();
    }
    for (int gap = BLOCK / 4; gap > 0; gap /= 2) {
        int place = 2 * gap * (t + 1) - 1;
        if (place + gap < BLOCK) running[place + gap] += running[place];
        __syncthreads();
    }
    if (i < n) out[i] = running[t];
    if (t == BLOCK - 1) totals[blockIdx.x] = running[t];
}
