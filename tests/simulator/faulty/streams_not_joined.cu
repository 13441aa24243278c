__global__ void set(int* a) { a[threadIdx.x] = 1; }
__global__ void copy(const int* a, int* b) { b[threadIdx.x] = a[threadIdx.x]; }

int main() {
    int *a, *b;
    cudaMalloc(&a, 128);
    cudaMalloc(&b, 128);
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    set<<<1, 32, 0, first>>>(a);
    copy<<<1, 32, 0, second>>>(a, b);  // error[race]: in another stream
}
