// cuRAND's device API gives the numbers that a GPU gives.
#include <cstdio>
#include <curand_kernel.h>

struct Draws { unsigned bits; float uniform, normal[2]; double fine, fine_normal; };

__global__ void draw(Draws* all) {
    curandState state;
    curand_init(0x123456789ULL, threadIdx.x * 1001, threadIdx.x, &state);
    Draws& own = all[threadIdx.x];
    own.bits = curand(&state);
    own.uniform = curand_uniform(&state);
    for (float& normal : own.normal) normal = curand_normal(&state);
    own.fine = curand_uniform_double(&state);
    own.fine_normal = curand_normal_double(&state);
}

int main() {
    Draws host[4], *device;
    cudaMalloc(&device, sizeof host);
    draw<<<1, 4>>>(device);
    cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
    cudaFree(device);
    for (const Draws& d : host)
        printf("%08x %.9g %.3f %.3f %.15f %.9f\n", d.bits, d.uniform, d.normal[0], d.normal[1], d.fine, d.fine_normal);
    printf("%zu\n", sizeof(curandState));
}
