// maps is [count][height][width]; out is [count][height / 2][width / 2].
__global__ void max_pool(const float* maps, float* out,
                         int count, int height, int width) {
    int out_height = height / 2, out_width = width / 2;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count * out_height * out_width) return;

    // TODO: find the 2x2 block behind out[i], and take its largest value.
    // fmaxf(a, b) gives the larger of two floats.
    out[i] = maps[i];
}
