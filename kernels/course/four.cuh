// Moving four floats of a row-major matrix with one 16-byte instruction.
//
// The hardware allows that only at addresses that are multiples of 16. Callers keep `column` a
// multiple of 4, so it holds whenever the rows are a multiple of 4 long. Other shapes, and the
// matrix's edges, go one float at a time.
#pragma once

// What lies outside the matrix reads as zero.
__device__ __forceinline__ float load_one(const float* matrix, int rows, int columns, int row,
                                          int column) {
    bool inside = row >= 0 && row < rows && column >= 0 && column < columns;
    return inside ? matrix[row * columns + column] : 0.0f;
}

__device__ __forceinline__ float4 load_four(const float* matrix, int rows, int columns, int row,
                                            int column) {
    if (columns % 4 == 0) {
        float4 four = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
        if (row >= 0 && row < rows && column < columns) {
            four = *reinterpret_cast<const float4*>(matrix + row * columns + column);
        }
        return four;
    }
    return make_float4(load_one(matrix, rows, columns, row, column),
                       load_one(matrix, rows, columns, row, column + 1),
                       load_one(matrix, rows, columns, row, column + 2),
                       load_one(matrix, rows, columns, row, column + 3));
}

// What falls outside the matrix is dropped.
__device__ __forceinline__ void store_four(float* matrix, int rows, int columns, int row,
                                           int column, float4 four) {
    if (row >= rows || column >= columns) return;
    float* place = matrix + row * columns + column;
    if (columns % 4 == 0) {
        *reinterpret_cast<float4*>(place) = four;
        return;
    }
    place[0] = four.x;
    if (column + 1 < columns) place[1] = four.y;
    if (column + 2 < columns) place[2] = four.z;
    if (column + 3 < columns) place[3] = four.w;
}

// Copies the four floats at a 16-byte boundary into an array that lives in registers.
__device__ __forceinline__ void read_four(float* registers, const float* place) {
    float4 four = *reinterpret_cast<const float4*>(place);
    registers[0] = four.x;
    registers[1] = four.y;
    registers[2] = four.z;
    registers[3] = four.w;
}
