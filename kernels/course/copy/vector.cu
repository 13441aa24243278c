// Copying 16 bytes to a thread.
//
// Memory answers slowly but can serve a great many requests at once. With 4 bytes a thread even
// a full card does not ask for enough to keep it busy; with 16 it does.
// Launch: blocks of 256 threads, n / 4 threads or more in all, rounded up.

extern "C" __global__ void copy_vector(const float* in, float* out, int n) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (first + 4 <= n) {
        *reinterpret_cast<float4*>(out + first) = *reinterpret_cast<const float4*>(in + first);
    } else {
        for (int i = first; i < n; i++) out[i] = in[i];
    }
}
