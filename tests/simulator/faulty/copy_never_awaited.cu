__global__ void reverse(int* a) {
    __shared__ int tile[64];
    __pipeline_memcpy_async(&tile[threadIdx.x], &a[threadIdx.x], sizeof(int));
    __pipeline_commit();
    __syncthreads();
    a[64 + threadIdx.x] = tile[63 - threadIdx.x];  // error[race]: `__pipeline_wait_prior(0)`: `__syncthreads()` does not wait for copies
}
int main() { int* a; cudaMalloc(&a, 512); cudaMemset(a, 0, 512); reverse<<<1, 64>>>(a); }
