// out is [n][width], table is [words][width], and ids is [n].
__global__ void lookup(float* out, const float* table, const int* ids,
                       int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n * width) return;
    int word = i / width, column = i % width;
    out[i] = table[ids[word] * width + column];
}
