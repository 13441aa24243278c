float square(float x) { return x * x; }

__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = square(a[i]);
}
