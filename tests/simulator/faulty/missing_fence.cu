__device__ int partial[4], total;
__device__ unsigned finished;

__global__ void sum() {
    partial[blockIdx.x] = blockIdx.x + 1;
    if (atomicAdd(&finished, 1) == gridDim.x - 1)
        for (int b = 0; b < gridDim.x; b++) total += partial[b];  // error[race]: __threadfence
}

int main() { sum<<<4, 1>>>(); }
