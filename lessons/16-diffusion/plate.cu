// One step of the heat equation. The grid may overhang the plate.
__global__ void heat(const float* in, float* out, int rows, int columns,
                     float rate) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    // TODO: write here + rate * (around - 4 * here), as `step` does.
}
