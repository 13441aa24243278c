__global__ void twice(float* a, int n) {}

int main() {
    float* a;
    cudaMemCpy(a, a, 4, cudaMemcpyHostToDevice);
}
