#include <cstdio>

__global__ void set(int* a) { a[threadIdx.x] = 1; }

int main() {
    int* a;
    cudaMallocManaged(&a, 32 * sizeof(int));
    set<<<1, 32>>>(a);
    printf("%d\n", a[5]);  // error[race]: read a[5] without waiting
}
