#define AT(row, column) a[(row) * n + (column)]
__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    AT(i) = 0;
}
