// Adding two arrays, with one thread for each element.
//
// Launch: blocks of 256 threads, n threads or more in all.

extern "C" __global__ void add_per_element(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}
