// TODO: declare `weights`.

// The weighted sum of each cell's 3 x 3 square. The edges are joined.
__global__ void weigh(const float* in, float* out, int rows, int columns) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= rows || x >= columns) return;

    float sum = 0;
    // TODO
    out[y * columns + x] = sum;
}
