// Adding two arrays, four floats to a thread: 16-byte loads keep more data in flight.
//
// Launch: blocks of 256 threads, n / 4 threads or more in all, rounded up.

extern "C" __global__ void add_vector(const float* a, const float* b, float* out, int n) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (first + 4 <= n) {
        float4 p = *reinterpret_cast<const float4*>(a + first);
        float4 q = *reinterpret_cast<const float4*>(b + first);
        float4 sum = make_float4(p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w);
        *reinterpret_cast<float4*>(out + first) = sum;
    } else {
        for (int i = first; i < n; i++) out[i] = a[i] + b[i];
    }
}
