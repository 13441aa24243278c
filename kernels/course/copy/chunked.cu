// Copying the way one would on a CPU: each thread takes a stretch of its own.
//
// At any moment the 32 threads of a warp are 32 floats apart. Memory moves in sectors of 32
// bytes, so each request touches 32 sectors and uses an eighth of each.
// Launch: blocks of 256 threads, n / 32 threads or more in all, rounded up.

constexpr int CHUNK = 32;

extern "C" __global__ void copy_chunked(const float* in, float* out, int n) {
    int first = CHUNK * (blockIdx.x * blockDim.x + threadIdx.x);
    for (int i = first; i < first + CHUNK && i < n; i++) {
        out[i] = in[i];
    }
}
