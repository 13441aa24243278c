// out is [n][width], table is [words][width], and ids is [n].
__global__ void lookup(float* out, const float* table, const int* ids,
                       int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // TODO: find the word and column of out[i], and fetch its value.
}
