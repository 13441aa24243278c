// The unsigned row number times the length of a row is more than the distance between two arrays.
__device__ float out[16][16];

__global__ void up() {
    __shared__ float tile[16][16], other[16][16];
    other[threadIdx.y][threadIdx.x] = tile[threadIdx.y][threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.y][threadIdx.x] = tile[threadIdx.y - 1][threadIdx.x];  // error[out-of-bounds]: outside `tile`
}

int main() { up<<<1, dim3(16, 16)>>>(); }
