// A kernel that takes as long as we like, for experiments with streams: it adds 1, `rounds` times.
//
// Float addition rounds at each step, so the compiler may not turn the loop into one addition.
// Launch: blocks of 256 threads, n threads or more in all.

extern "C" __global__ void streams_churn(float* x, int n, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = x[i];
    for (int round = 0; round < rounds; round++) value += 1.0f;
    x[i] = value;
}
