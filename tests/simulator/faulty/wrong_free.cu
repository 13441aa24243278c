#include <cstdlib>

int main() {
    float* a;
    cudaMalloc(&a, 64);
    free(a);  // error[invalid-pointer]: free it with `cudaFree`
}
