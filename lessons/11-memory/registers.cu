__global__ void column_sums(const float* matrix, float* sums, int rows,
                            int columns) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (column >= columns) return;
    sums[column] = 0.0f;
    for (int row = 0; row < rows; row++) {
        sums[column] += matrix[row * columns + column];  // TODO
    }
}
