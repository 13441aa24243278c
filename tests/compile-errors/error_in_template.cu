template <class T> __device__ T first(T items) {
    return items[0];
}

__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = first(n);
}
