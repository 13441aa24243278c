// Transposing, one thread for each element.
//
// A warp reads along a row, which coalesces, and writes down a column, which does not: 32 sectors
// for a request that 4 could serve.
// Launch: blocks of 32 x 8 threads that cover `in`, x along its rows.

extern "C" __global__ void transpose_naive(const float* in, float* out, int rows, int columns) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && column < columns) {
        out[column * rows + row] = in[row * columns + column];
    }
}
