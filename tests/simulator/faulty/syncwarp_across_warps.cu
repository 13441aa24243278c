__device__ int out[64];

__global__ void reverse() {
    __shared__ int staged[64];
    staged[threadIdx.x] = threadIdx.x;  // error[race]: thread 31 of block 0 read it
    __syncwarp();
    out[threadIdx.x] = staged[63 - threadIdx.x] + 1;
}

int main() { reverse<<<1, 64>>>(); }
