// Every tile holds the same values, which must not hide the missing barrier.
__device__ float out[16];

__global__ void sums() {
    __shared__ float tile[16];
    for (int turn = 0; turn < 2; turn++) {
        tile[threadIdx.x] = 1;  // error[race]: another `__syncthreads()` after the reads
        __syncthreads();
        for (int k = 0; k < 16; k++) out[threadIdx.x] += tile[k];
    }
}

int main() { sums<<<1, 16>>>(); }
