// The naive product with x counting columns.
//
// Neighbouring threads now share one element of A and read neighbouring elements of B.
// Launch: blocks of 16 x 16 threads that cover C, x across it and y down it.

extern "C" __global__ void matmul_coalesced(const float* a, const float* b, float* c, int m, int n,
                                            int k) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= m || column >= n) return;

    float sum = 0.0f;
    for (int i = 0; i < k; i++) {
        sum += a[row * k + i] * b[i * n + column];
    }
    c[row * n + column] = sum;
}
