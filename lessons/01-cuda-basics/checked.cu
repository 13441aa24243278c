#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) do {                                             \
    cudaError_t code = (call);                                       \
    if (code != cudaSuccess) {                                       \
        printf("line %d: %s\n", __LINE__, cudaGetErrorString(code)); \
        exit(1);                                                     \
    }                                                                \
} while (0)

int main() {
    float* huge;
    CHECK(cudaMalloc((void**)&huge, 1ull << 50));   // a petabyte
    printf("got it\n");
    CHECK(cudaFree(huge));
}  // End of main.
