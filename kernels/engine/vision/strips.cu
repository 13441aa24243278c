// Expansion (see expand.cu) along one axis only. A strip is the rows of a picture that one row of
// windows passes over, stored column by column. Each window's values then lie together, so a matrix
// product can read them in place. A 3x3 filter needs three copies of a picture, not nine.
#include "window.cuh"

// 16 bytes of a pixel's channels, of any type. The window counts its channels in these.
typedef uint4 Run;

// Writes [image][output row][column][tap down][run], with a strip `width` columns wide, padding
// included. `turned` takes each strip's rows and columns in reverse. Each of the n threads copies
// one run of each pixel of one column.
extern "C" __global__ void strips(Run* __restrict__ out, const Run* __restrict__ pictures,
                                  Window window, int width, bool turned, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Axis down = window.down, across = window.across;
    Spot spot = spot_of<1>(i, down.out_size, width, window.channels);
    int x = across.source(0, turned ? width - 1 - spot.x : spot.x);
    Run* column = out + (i - spot.channel) * down.kernel + spot.channel;
#pragma unroll 3
    for (int tap = 0; tap < down.kernel; tap++) {
        int y = down.source(spot.y, turned ? down.kernel - 1 - tap : tap);
        Run run = {};
        if (down.holds(y) && across.holds(x)) {
            run = pictures[window.input_index(spot.image, y, x, spot.channel)];
        }
        column[tap * window.channels] = run;
    }
}
