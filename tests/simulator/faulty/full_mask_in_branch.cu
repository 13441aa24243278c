__device__ int total;

__global__ void sum(int n) {
    int value = threadIdx.x;
    if (threadIdx.x < n)
        value += __shfl_down_sync(0xffffffff, value, 1);  // error[barrier-divergence]: lane 20
    atomicAdd(&total, value);
}

int main() { sum<<<1, 32>>>(20); }
