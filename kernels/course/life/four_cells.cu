// One generation of Life, with four cells in each 32-bit word.
//
// No count passes 9, so one addition adds four counts and none carries into the next byte.
// Each thread also marches down 8 rows, and keeps the rows' counts in registers.
// Launch: blocks of 128 threads, each for 512 columns and 8 rows.
#include "torus.cuh"

constexpr int MARCH = 8;
constexpr unsigned ONES = 0x01010101;

struct Strip {
    unsigned cells;   // four cells, the leftmost in the lowest byte
    unsigned threes;  // for each, the live cells among itself and its two neighbours in the row
};

// ALIGNED says that every row starts at a multiple of 4 bytes, so that words can be loaded whole.
template <bool ALIGNED>
__device__ __forceinline__ Strip read_strip(const unsigned char* row, int x, int columns) {
    unsigned cells = 0;
    if (ALIGNED) {
        cells = *reinterpret_cast<const unsigned*>(row + x);
    } else {
        for (int i = 0; i < 4; i++) cells |= row[(x + i) % columns] << (8 * i);
    }
    unsigned left = row[before(x, columns)];
    unsigned right = row[ALIGNED ? after(x + 3, columns) : (x + 4) % columns];
    Strip strip = {cells, cells + (cells << 8 | left) + (cells >> 8 | right << 24)};
    return strip;
}

template <bool ALIGNED>
__device__ __forceinline__ void march(const unsigned char* in, unsigned char* out, int rows,
                                      int columns, int top, int x) {
    Strip strips[MARCH + 2];
    int y = before(top, rows);
#pragma unroll
    for (int i = 0; i < MARCH + 2; i++) {
        strips[i] = read_strip<ALIGNED>(in + y * columns, x, columns);
        y = after(y, rows);
    }
#pragma unroll
    for (int i = 0; i < MARCH; i++) {
        unsigned cells = strips[i + 1].cells;
        unsigned neighbours = strips[i].threes + strips[i + 1].threes + strips[i + 2].threes - cells;
        // A cell lives just when (neighbours | cell) is 3, which makes its byte here zero.
        unsigned off_by = (neighbours | cells) ^ (3 * ONES);
        // Adding 15 carries into bit 4 of every byte that is not zero.
        unsigned next = ~((off_by + 15 * ONES) >> 4) & ONES;

        if (top + i >= rows) break;
        unsigned char* place = out + (top + i) * columns + x;
        if (ALIGNED) {
            *reinterpret_cast<unsigned*>(place) = next;
        } else {
            for (int j = 0; j < 4 && x + j < columns; j++) place[j] = (next >> (8 * j)) & 1;
        }
    }
}

extern "C" __global__ void life_four_cells(const unsigned char* __restrict__ in,
                                           unsigned char* __restrict__ out, int rows,
                                           int columns) {
    int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    int top = blockIdx.y * MARCH;
    if (x >= columns) return;
    if (columns % 4 == 0) march<true>(in, out, rows, columns, top, x);
    else march<false>(in, out, rows, columns, top, x);
}
