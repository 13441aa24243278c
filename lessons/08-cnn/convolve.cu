// picture and out are [height][width]; filter is [3][3].
__global__ void convolve(const float* picture, const float* filter,
                         float* out, int height, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // TODO: this is only the filter's centre. Add its eight other weights.
    float sum = picture[y * width + x] * filter[1 * 3 + 1];
    out[y * width + x] = sum;
}
