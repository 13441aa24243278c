__global__ void row_sums(const float* matrix, float* sums, int rows,
                         int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row >= rows) return;  // a whole warp leaves, so no shuffle misses it
    float sum = 0.0f;
    for (int column = lane; column < columns; column += 32) {
        sum += matrix[row * columns + column];
    }
    for (int gap = 16; gap > 0; gap /= 2) {
        sum += __shfl_down_sync(0xffffffff, sum, gap);
    }
    if (lane == 0) sums[row] = sum;
}
