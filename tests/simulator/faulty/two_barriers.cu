__device__ void wait() { __syncthreads(); }  // error[barrier-divergence]: a different barrier

__global__ void split() {
    if (threadIdx.x < 32) wait();
    else wait();
}

int main() { split<<<1, 64>>>(); }
