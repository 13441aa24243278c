__constant__ int table[32];
__device__ int out[32];

__global__ void shift() {
    out[threadIdx.x] = table[threadIdx.x - 1];  // error[out-of-bounds]: wrapped around
}

int main() { shift<<<1, 32>>>(); }
