__global__ void twice(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] *= 2;  // error[out-of-bounds]: thread 232 of block 3 wrote a[1000], but `a` has 1000 elements
}

int main() {
    float* values;
    cudaMalloc(&values, 1000 * sizeof(float));
    cudaMemset(values, 0, 1000 * sizeof(float));
    twice<<<4, 256>>>(values, 1000);
}
