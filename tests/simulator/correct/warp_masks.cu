// Shuffles and votes with part of a warp, in both arms of a branch, and in narrow groups.
#include <cstdio>

__device__ int out[8];

__global__ void partial(int n) {
    int lane = threadIdx.x, value = lane + 1;
    unsigned mask = __ballot_sync(0xffffffff, lane < n);
    if (lane < n) {
        for (int delta = n / 2; delta > 0; delta /= 2) value += __shfl_down_sync(mask, value, delta);
        if (lane == 0) out[0] = value;
    }
    int swapped;
    if (lane % 2) swapped = __shfl_xor_sync(0xffffffff, lane * 10, 1);
    else swapped = __shfl_xor_sync(0xffffffff, lane * 100, 1);
    if (lane < 2) out[1 + lane] = swapped + 1;
    int scan = lane;
    unsigned quarter = 0xffu << (lane / 8 * 8);
    for (int delta = 1; delta < 8; delta *= 2) {
        int below = __shfl_up_sync(quarter, scan, delta, 8);
        if (lane % 8 >= delta) scan += below;
    }
    if (lane % 8 == 7) out[3 + lane / 8] = scan;
    int leaders = __syncthreads_count(lane == __ffs(__match_any_sync(0xffffffff, lane % 5)) - 1);
    if (lane == 0) out[7] = leaders;
}

int main() {
    partial<<<1, 32>>>(8);
    int result[8];
    cudaMemcpyFromSymbol(result, out, sizeof result);
    for (int value : result) printf("%d\n", value);
}
