// maps is [count][height][width]; out is [count][height / 2][width / 2].
__global__ void max_pool(const float* maps, float* out,
                         int count, int height, int width) {
    int out_height = height / 2, out_width = width / 2;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count * out_height * out_width) return;

    int x = i % out_width;
    int y = i / out_width % out_height;
    int map = i / (out_width * out_height);
    int corner = (map * height + 2 * y) * width + 2 * x;
    float top = fmaxf(maps[corner], maps[corner + 1]);
    float bottom = fmaxf(maps[corner + width], maps[corner + width + 1]);
    out[i] = fmaxf(top, bottom);
}
