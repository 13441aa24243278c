// One generation of Life. A cell is 0 or 1, and the board's edges are joined.
__global__ void life(const unsigned char* in, unsigned char* out,
                     int rows, int columns) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    // TODO: count the live neighbours of the cell in row y and column x,
    // and apply the rule.
}
