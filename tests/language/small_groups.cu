// Groups of some of a warp's lanes, and the less common operations on halves.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;

__global__ void sum_odd_and_even() {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto group = cg::binary_partition(warp, threadIdx.x % 2);
    int lane = threadIdx.x, sum = cg::reduce(group, lane, cg::plus<int>());
    int next = group.shfl_down(lane, 1), before = group.shfl_up(lane, 1);
    if (lane == 1) printf("%d %d %d\n", sum, next, before);
}

__global__ void halves() {
    half count = 1;
    count++;
    half2 larger = __hgt2(__floats2half2_rn(1, 3), __half2half2(count));
    printf("%g %g %g %g\n", (float)count, __low2float(larger), __high2float(larger), (float)__float2half_rz(2049.9f));
}

int main() {
    sum_odd_and_even<<<1, 32>>>();
    halves<<<1, 1>>>();
    cudaDeviceSynchronize();
}
