// Blocks have 256 threads, one for each element.
__global__ void block_max(const float* a, float* out, int n) {
    __shared__ float best[256];
    int t = threadIdx.x;
    int i = blockIdx.x * 256 + t;
    // TODO: load, climb the tree, and let thread 0 write the result.
}
