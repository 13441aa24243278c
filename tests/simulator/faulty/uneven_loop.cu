__global__ void stride(int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        __syncthreads();  // error[barrier-divergence]: 36 of the block's 64 threads
}

int main() { stride<<<1, 64>>>(100); }
