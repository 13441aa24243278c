// Gives each picture of a batch its own random shift, and perhaps a flip from left to right.
// What comes in from beyond the edge is zero. `undo` moves values back, which is the gradient.
#include "random.cuh"

// One thread for each of the n elements of [image][row][column][channel].
extern "C" __global__ void augment(float* __restrict__ out, const float* __restrict__ in, Draw draw,
                                   bool may_flip, int most_shift, bool undo, int height, int width,
                                   int channels, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int pixel = i / channels, line = pixel / width, image = line / height;
    bool flip = may_flip && uniform(draw, 3 * image) < 0.5f;
    int down = (int)(uniform(draw, 3 * image + 1) * (2 * most_shift + 1)) - most_shift;
    int across = (int)(uniform(draw, 3 * image + 2) * (2 * most_shift + 1)) - most_shift;

    int x = pixel % width;
    int from_y = line % height + (undo ? -down : down);
    // A mirror is its own inverse, wherever it stands.
    int from_x = flip ? width - 1 - x + across : x + (undo ? -across : across);
    bool inside = from_y >= 0 && from_y < height && from_x >= 0 && from_x < width;
    int from = (image * height + from_y) * width + from_x;
    out[i] = inside ? in[from * channels + i % channels] : 0.0f;
}
