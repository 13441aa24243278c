__device__ int total;

__global__ void count() {
    if (blockIdx.x == 0 && threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, 1);  // error[race]: thread 0 of block 1 atomically updated `total`
}

int main() { count<<<2, 32>>>(); }
