// x is [n][steps][width], out is [n][width], and lengths is [n].
__global__ void pool(float* out, const float* x, const int* lengths,
                     int n, int steps, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n * width) return;
    int sentence = i / width, feature = i % width;
    // TODO: the largest value of this feature among the real words.
}
