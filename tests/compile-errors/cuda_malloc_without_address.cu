__global__ void twice(float* a, int n) {}

int main() {
    float* a;
    cudaMalloc(a, 16);
}
