__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    twice<<<1, 1>>>(a, n - 1);
}
