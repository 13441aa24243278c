// One step of the heat equation. The grid of threads covers the plate, and may overhang it.
__global__ void heat(const float* in, float* out, int rows, int columns, float rate) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    // TODO: add up the four neighbours, and write here + rate * (around - 4 * here).
}
