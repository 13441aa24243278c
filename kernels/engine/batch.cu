// Gathers a batch from a data set on the device, so that a training step needs nothing from the host.

struct Column {
    float* batch;
    const void* all;  // the whole data set's rows
    int row_length;
    int width;        // how much of each row the batch takes
    int is_bytes;     // pictures are kept as bytes, a quarter of the memory
    float scale;
};

// A block takes blockDim.y of the batch's `count` rows. Along z, there is one for each of the two columns.
extern "C" __global__ void gather_batch(Column first, Column second, const float* order,
                                        const float* cursor, int count) {
    int own = blockIdx.x * blockDim.y + threadIdx.y;
    if (own >= count) return;
    Column column = blockIdx.z == 0 ? first : second;
    long long row = order[(cursor ? (int)*cursor : 0) + own];
    int stride = gridDim.y * blockDim.x;
    for (int start = blockIdx.y * blockDim.x + threadIdx.x; start < column.width; start += 4 * stride) {
        // All the loads come first, so that they wait for memory together.
        float values[4];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            long long at = row * column.row_length + min(start + k * stride, column.width - 1);
            values[k] = column.is_bytes ? ((const unsigned char*)column.all)[at] * column.scale
                                        : ((const float*)column.all)[at];
        }
#pragma unroll
        for (int k = 0; k < 4; k++) {
            int at = start + k * stride;
            if (at < column.width) column.batch[own * column.width + at] = values[k];
        }
    }
}
