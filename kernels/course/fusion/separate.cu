// relu(3x + 1) as three kernels, the way a tensor library runs it by default.
//
// Each kernel reads the whole array from memory and writes it all back.
// Launch: each in turn, with blocks of 256 threads, n threads or more in all.

extern "C" __global__ void fusion_scale(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 3.0f * in[i];
}

extern "C" __global__ void fusion_shift(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] + 1.0f;
}

extern "C" __global__ void fusion_relu(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = fmaxf(in[i], 0.0f);
}
