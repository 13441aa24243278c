__device__ int total;

__global__ void sum(int n) {
    if (threadIdx.x >= n) return;
    int value = threadIdx.x;
    for (int delta = 16; delta > 0; delta /= 2)
        value += __shfl_down_sync(0xffffffff, value, delta);  // error[barrier-divergence]: took no part
    if (threadIdx.x == 0) atomicAdd(&total, value);
}

int main() { sum<<<1, 32>>>(20); }
