// Copies the batch that *step calls for. data is [batches][size].
__global__ void take_batch(const float* data, float* batch, int size,
                           int batches, const int* step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // TODO
}

// Launched with one thread.
__global__ void advance(int* step) {
    // TODO
}
