// Registered memory, volumes, copies into shared memory, and directed rounding.
#include <cstdio>
#include <cuda_pipeline.h>
#include <vector>

__global__ void reverse(int* items) {
    __shared__ int staged[4];
    __pipeline_memcpy_async(staged + threadIdx.x, items + threadIdx.x, sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    items[threadIdx.x] = staged[3 - threadIdx.x];
}

__global__ void number(cudaPitchedPtr volume) {
    char* row = (char*)volume.ptr + (threadIdx.z * volume.ysize + threadIdx.y) * volume.pitch;
    ((int*)row)[threadIdx.x] += 100 * threadIdx.z + 10 * threadIdx.y + threadIdx.x;
}

__global__ void round_each_way() {
    printf("%a %a %a\n", __fdiv_rd(1, 3), __fdiv_ru(1, 3), __fdiv_rz(-1, 3));
    printf("%a %a %a\n", __fadd_ru(1, 1e-30f), __fsub_rz(1, 1e-30f), __fmul_rz(3e38f, 2));
    printf("%.5f %.5f\n", normcdfinv(0.975), normcdfinv(1e-10));
}

int main() {
    std::vector<int> items = {1, 2, 3, 4};
    int* mapped;
    cudaHostRegister(items.data(), 4 * sizeof(int), cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&mapped, items.data(), 0);
    reverse<<<1, 4>>>(mapped);
    cudaDeviceSynchronize();
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, mapped);
    printf("%d %d %d\n", items[0], items[3], attributes.type == cudaMemoryTypeHost);
    cudaHostUnregister(items.data());
    puts(cudaGetErrorName(cudaHostUnregister(items.data())));

    int cells[2][3][4];
    cudaExtent extent = make_cudaExtent(4 * sizeof(int), 3, 2);
    cudaMemcpy3DParms copy = {0};
    cudaMalloc3D(&copy.srcPtr, extent);
    cudaMemset3D(copy.srcPtr, 0, extent);
    number<<<1, dim3(4, 3, 2)>>>(copy.srcPtr);
    copy.dstPtr = make_cudaPitchedPtr(cells, 4 * sizeof(int), 4, 3);
    copy.extent = extent;
    copy.kind = cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&copy);
    cudaFree(copy.srcPtr.ptr);
    printf("%d %d\n", cells[0][1][2], cells[1][2][3]);

    round_each_way<<<1, 1>>>();
    cudaDeviceSynchronize();
}
