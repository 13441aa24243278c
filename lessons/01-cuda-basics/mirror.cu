// Both pictures are stored row after row.
__global__ void mirror(const float* image, float* out,
                       int width, int height) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    // TODO: find the row, then copy one pixel from the other side.
}
