// Lays the `span` words around each word side by side, so that a 1-D convolution is a product.
// x is [sentences][steps][width], and windows [sentences][steps][span][width].
// Words before a sentence's start or beyond its end count as zeros, and are never read.

extern "C" __global__ void windows(float* __restrict__ windows, const float* __restrict__ x,
                                   const float* __restrict__ lengths, int steps, int span,
                                   int width, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int k = i % width, offset = i / width % span - (span - 1) / 2, word = i / width / span;
    int source = word % steps + offset, length = min((int)lengths[word / steps], steps);
    windows[i] = source >= 0 && source < length ? x[(word + offset) * width + k] : 0.0f;
}

// Each word gathers from the windows that it was copied into, which needs no atomics.
extern "C" __global__ void windows_backward(float* __restrict__ grad_x,
                                            const float* __restrict__ grad_windows,
                                            const float* __restrict__ lengths, int steps, int span,
                                            int width, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int k = i % width, word = i / width, step = word % steps;
    int length = min((int)lengths[word / steps], steps);
    float sum = 0.0f;
    for (int tap = 0; tap < span && step < length; tap++) {
        int offset = tap - (span - 1) / 2;
        if (step - offset >= 0 && step - offset < length)
            sum += grad_windows[((word - offset) * span + tap) * width + k];
    }
    grad_x[i] = sum;
}
