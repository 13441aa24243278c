// Adds up the rows of a matrix into gridDim.y rows. A second launch adds those into one, so the
// order of the sum is the same in every run, which atomics would not give.
#include "columns.cuh"

extern "C" __global__ void sum_rows(float* __restrict__ parts, const float* __restrict__ matrix,
                                    int rows, int columns) {
    float sum = 0.0f;
    if (my_column() < columns) {
#pragma unroll 8
        for (int row = my_first_row(); row < rows; row += row_step()) {
            sum += matrix[row * columns + my_column()];
        }
    }
    write_column_sum(parts + blockIdx.y * columns, sum, columns);
}
