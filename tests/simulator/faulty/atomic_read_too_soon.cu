__device__ int share[64];

__global__ void normalise() {
    __shared__ int largest;
    if (threadIdx.x == 0) largest = 1;
    __syncthreads();
    atomicMax(&largest, threadIdx.x);
    share[threadIdx.x] = 100 * threadIdx.x / largest;  // error[race]: read `largest`
}

int main() { normalise<<<1, 64>>>(); }
