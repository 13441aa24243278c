// Picks values by position, and for the gradient adds them back where they came from.
// The picked array is [outer][picks][inner], and the whole one [outer][length][inner].
#include "numbers.cuh"

struct Picking {
    int picks, length, inner;
    int index_each;  // 1 if there is an index for each element, 0 if there is one for each pick
};

// Where picked element i lies in the whole array, or -1 if its index is out of range.
__device__ int source(int i, const float* indices, Picking p) {
    int index = indices[p.index_each ? i : i / p.inner % p.picks];
    if (index < 0 || index >= p.length) return -1;
    return (i / p.inner / p.picks * p.length + index) * p.inner + i % p.inner;
}

extern "C" __global__ void gather(float* __restrict__ picked, const float* __restrict__ whole,
                                  const float* indices, Picking p, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int from = source(i, indices, p);
    picked[i] = from < 0 ? not_a_number() : whole[from];
}

// Several threads may have one target, so the addition is atomic.
extern "C" __global__ void scatter_add(float* whole, const float* picked, const float* indices,
                                       Picking p, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int to = source(i, indices, p);
    if (to >= 0) atomicAdd(&whole[to], picked[i]);
}
