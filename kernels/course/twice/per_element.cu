// Doubling, with one thread for each element: enough blocks to fill the card.
//
// Launch: blocks of 256 threads, n threads or more in all.

extern "C" __global__ void twice_per_element(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * in[i];
}
