// One generation of Life on a board of bits: 32 cells to a word, counted by logic gates.
//
// A row is (columns + 31) / 32 words. Cell x is bit x % 32 of word x / 32, and spare bits are 0.
// Launch: blocks of 32 x 8 threads, one thread for each word.
#include "torus.cuh"

// Thirty-two counters side by side. `many` stays set once a counter has reached 4.
struct Counters {
    unsigned ones, twos, many;
};

__device__ __forceinline__ void count(Counters& counters, unsigned cells) {
    unsigned carry = counters.ones & cells;
    counters.ones ^= cells;
    counters.many |= counters.twos & carry;
    counters.twos ^= carry;
}

extern "C" __global__ void life_bits(const unsigned* __restrict__ in, unsigned* __restrict__ out,
                                     int rows, int columns) {
    int words = (columns + 31) / 32;
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= rows || x >= words) return;

    // The last word of a row may be only partly used.
    int last_bit_here = x == words - 1 ? (columns - 1) % 32 : 31;
    int last_bit_before = x == 0 ? (columns - 1) % 32 : 31;

    Counters counters = {0, 0, 0};
    int row = before(y, rows);
#pragma unroll
    for (int i = 0; i < 3; i++) {
        const unsigned* line = in + row * words;
        unsigned cells = line[x];
        count(counters, cells << 1 | line[before(x, words)] >> last_bit_before);
        count(counters, cells >> 1 | (line[after(x, words)] & 1) << last_bit_here);
        if (i != 1) count(counters, cells);
        row = after(row, rows);
    }
    unsigned next = ~counters.many & counters.twos & (counters.ones | in[y * words + x]);
    out[y * words + x] = next & (0xffffffffu >> (31 - last_bit_here));
}
