int main() {
    float* a;
    cudaMalloc(&a, 64);
    cudaFree(a);
    cudaFree(a);  // error[invalid-pointer]: freed `a` a second time
}
