__global__ void row_sums(const float* matrix, float* sums, int rows,
                         int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row >= rows) return;  // a whole warp leaves, so no shuffle misses it
    // TODO
}
