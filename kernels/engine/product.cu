// A stack of matrix products, one thread an output. A real card uses cuBLAS; this is what the
// simulator runs in its place. Lesson 13 shows what lies between the two.

struct Strides {
    unsigned batch, row, column;
};

extern "C" __global__ void product(float* out, const float* a, const float* b, Strides out_by,
                                   Strides a_by, Strides b_by, bool accumulate, int rows,
                                   int columns, int depth, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int column = i % columns, row = i / columns % rows, batch = i / columns / rows;
    a += batch * a_by.batch + row * a_by.row;
    b += batch * b_by.batch + column * b_by.column;
    out += batch * out_by.batch + row * out_by.row + column * out_by.column;

    float sum = accumulate ? *out : 0.0f;
    for (int k = 0; k < depth; k++) sum += a[k * a_by.column] * b[k * b_by.row];
    *out = sum;
}
