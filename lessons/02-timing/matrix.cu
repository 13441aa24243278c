// A matrix class on cuBLAS. With a GPU: nvcc matrix.cu -lcublas
#include <cstdio>
#include <vector>

#ifndef __LEARN_SIM__
#include <cublas_v2.h>
#else
// The simulator has no cuBLAS, so these stand in for the calls that are used below.
typedef int cublasHandle_t;
enum cublasOperation_t { CUBLAS_OP_N };  // N: use the matrix as it is, not transposed

void cublasCreate(cublasHandle_t* handle) { *handle = 1; }
void cublasDestroy(cublasHandle_t handle) {}

__global__ void gemm(int m, int k, float alpha, const float* a, int lda, const float* b, int ldb,
                     float beta, float* c, int ldc) {
    int column = blockIdx.x;
    for (int row = threadIdx.x; row < m; row += blockDim.x) {
        float sum = 0.0f;
        for (int i = 0; i < k; i++) sum += a[row + i * lda] * b[i + column * ldb];
        float* place = &c[row + column * ldc];
        *place = beta == 0.0f ? alpha * sum : alpha * sum + beta * *place;
    }
}

// C (m x n) = alpha A (m x k) B (k x n) + beta C, all column-major.
void cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                 int n, int k, const float* alpha, const float* a, int lda, const float* b,
                 int ldb, const float* beta, float* c, int ldc) {
    gemm<<<n, 32>>>(m, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

__global__ void geam(int m, float alpha, const float* a, int lda, float beta, const float* b,
                     int ldb, float* c, int ldc) {
    int column = blockIdx.x;
    for (int row = threadIdx.x; row < m; row += blockDim.x) {
        c[row + column * ldc] = alpha * a[row + column * lda] + beta * b[row + column * ldb];
    }
}

// C = alpha A + beta B, all m x n and column-major.
void cublasSgeam(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                 int n, const float* alpha, const float* a, int lda, const float* beta,
                 const float* b, int ldb, float* c, int ldc) {
    geam<<<n, 32>>>(m, *alpha, a, lda, *beta, b, ldb, c, ldc);
}
#endif

cublasHandle_t handle;
const float one = 1.0f, zero = 0.0f;

// A column-major matrix that owns its memory on the card. Pass it by reference.
struct Matrix {
    int rows, columns;
    float* data;

    Matrix(int rows, int columns) : rows(rows), columns(columns) {
        cudaMalloc(&data, bytes());
    }

    Matrix(const Matrix&) = delete;

    ~Matrix() { cudaFree(data); }

    size_t bytes() const { return sizeof(float) * rows * columns; }

    void set(const float* values) { cudaMemcpy(data, values, bytes(), cudaMemcpyHostToDevice); }

    void print(const char* name) const {
        std::vector<float> values(rows * columns);
        cudaMemcpy(values.data(), data, bytes(), cudaMemcpyDeviceToHost);
        for (int row = 0; row < rows; row++) {
            printf("%-6s", row == 0 ? name : "");
            for (int column = 0; column < columns; column++) {
                printf("%5g", values[row + column * rows]);
            }
            printf("\n");
        }
    }
};

// c = a + b. CUBLAS_OP_N means "not transposed".
void add(const Matrix& a, const Matrix& b, Matrix& c) {
    cublasSgeam(handle, CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.columns,
                &one, a.data, a.rows, &one, b.data, b.rows, c.data, c.rows);
}

void multiply(const Matrix& a, const Matrix& b, Matrix& c) {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.columns,
                a.columns, &one, a.data, a.rows, b.data, b.rows,
                &zero, c.data, c.rows);
}  // End of the operations.

int main() {
    cublasCreate(&handle);
    const float a_columns[] = {1, 4, 2, 5, 3, 6};
    const float b_columns[] = {1, 0, 0, 1, 1, 1};
    Matrix a(2, 3), b(3, 2), sum(2, 3), product(2, 2);
    a.set(a_columns);
    b.set(b_columns);

    add(a, a, sum);
    multiply(a, b, product);
    a.print("a");
    b.print("b");
    sum.print("a + a");
    product.print("a b");
    cublasDestroy(handle);
    return 0;
}
