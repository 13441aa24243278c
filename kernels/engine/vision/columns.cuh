// Sums down the columns of a matrix. Threads along x take neighbouring columns, so their reads
// coalesce; threads along y, and blocks along y, share out the rows.
#pragma once

__device__ __forceinline__ int my_column() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __forceinline__ int my_first_row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__device__ __forceinline__ int row_step() { return gridDim.y * blockDim.y; }

// Adds up the block's values for each column, and writes that to its row of `parts`.
// Every thread of the block must make the call.
__device__ __forceinline__ void write_column_sum(float* parts, float value, int columns) {
    __shared__ float values[1024];
    values[threadIdx.y * blockDim.x + threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.y == 0 && my_column() < columns) {
        for (int y = 1; y < blockDim.y; y++) value += values[y * blockDim.x + threadIdx.x];
        parts[my_column()] = value;
    }
    __syncthreads();  // the next call writes `values` again
}
