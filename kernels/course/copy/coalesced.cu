// Copying, with neighbouring threads on neighbouring floats.
//
// A warp's 32 floats lie in 4 sectors, and every byte that moves is used.
// Launch: blocks of 256 threads, n threads or more in all.

extern "C" __global__ void copy_coalesced(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i];
}
