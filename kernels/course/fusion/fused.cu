// relu(3x + 1) as one kernel: the values in between never leave their register.
//
// Launch: blocks of 256 threads, n threads or more in all.

extern "C" __global__ void fusion_fused(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = fmaxf(3.0f * in[i] + 1.0f, 0.0f);
}
