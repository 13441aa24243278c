// Running totals along the middle axis of [outer, length, inner], from its start or its end.
//
// A block takes blockDim.x lines, and cuts each into blockDim.y pieces. A thread adds up its piece,
// the block turns those sums into each piece's start, and the thread goes over its piece again.

extern "C" __global__ void running_total(float* __restrict__ y, const float* __restrict__ x,
                                         bool from_end, int lines, int length, int inner) {
    __shared__ float totals[256];
    int line = blockIdx.x * blockDim.x + threadIdx.x, own = threadIdx.y * blockDim.x + threadIdx.x;
    int piece = (length + blockDim.y - 1) / blockDim.y, first = threadIdx.y * piece;
    int end = line < lines ? min(first + piece, length) : 0;
    auto at = [&](int k) {
        return (line / inner * length + (from_end ? length - 1 - k : k)) * inner + line % inner;
    };

    float sum = 0.0f;
    for (int k = first; k < end; k++) sum += x[at(k)];
    totals[own] = sum;
    __syncthreads();
    for (int back = 1; back < blockDim.y; back *= 2) {
        if (threadIdx.y >= back) sum += totals[own - back * blockDim.x];
        __syncthreads();
        totals[own] = sum;
        __syncthreads();
    }
    sum = threadIdx.y > 0 ? totals[own - blockDim.x] : 0.0f;
    for (int k = first; k < end; k++) y[at(k)] = sum += x[at(k)];
}
