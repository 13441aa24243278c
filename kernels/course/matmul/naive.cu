// C = A B, with one thread for each element of C. A is m x k, B is k x n, all row-major.
//
// Here x counts rows, so neighbouring threads read A, and write C, a whole row apart.
// Launch: blocks of 16 x 16 threads that cover C, x down it and y across it.

extern "C" __global__ void matmul_naive(const float* a, const float* b, float* c, int m, int n,
                                        int k) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int column = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= m || column >= n) return;

    float sum = 0.0f;
    for (int i = 0; i < k; i++) {
        sum += a[row * k + i] * b[i * n + column];
    }
    c[row * n + column] = sum;
}
