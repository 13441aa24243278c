__global__ void stage(int n) {
    if (threadIdx.x >= n) return;
    __syncthreads();  // warning[barrier-divergence]: 24 threads do this
}

int main() { stage<<<1, 64>>>(40); }
