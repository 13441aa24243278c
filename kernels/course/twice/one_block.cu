// Doubling, in one block: its threads loop over the whole array.
//
// A block never leaves the multiprocessor that it starts on, so all the others stand idle.
// Launch: 1 block of 256 threads.

extern "C" __global__ void twice_one_block(const int* in, int* out, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        out[i] = 2 * in[i];
    }
}
