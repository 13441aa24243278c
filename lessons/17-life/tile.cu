const int SIDE = 16;
const int HALO = SIDE + 2;

// One generation of Life, from a tile in shared memory.
// Blocks are SIDE x SIDE threads.
__global__ void life_tiled(const unsigned char* in, unsigned char* out,
                           int rows, int columns) {
    __shared__ unsigned char tile[HALO][HALO];
    int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    int y = threadIdx.y, x = threadIdx.x;

    // TODO: fill the tile, joining the board's edges as before.
    // tile[1][1] is the cell in row `top` and column `left`.

    // TODO: count this thread's neighbours in the tile, and write its cell.
}
