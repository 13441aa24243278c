// The unset value passes through a second array before it is used, and is still blamed on the race.
__device__ int out[64];

__global__ void reverse() {
    __shared__ int first[64], second[64];
    first[threadIdx.x] = threadIdx.x;  // error[race]: wrote first[32]
    second[threadIdx.x] = first[63 - threadIdx.x];
    out[threadIdx.x] = second[threadIdx.x] + 1;
}

int main() { reverse<<<1, 64>>>(); }
