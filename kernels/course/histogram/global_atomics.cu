// Counting bytes, with an atomic addition in global memory for each.
//
// The whole card queues at 256 counters. `bins` must start as zeros.
// Launch: blocks of 256 threads, n threads or more in all.

extern "C" __global__ void histogram_global_atomics(const unsigned char* in, unsigned* bins,
                                                    int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[in[i]], 1u);
}
