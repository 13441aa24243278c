__device__ float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

// z is [4][n]: the sums for write, keep, candidate and show.
//   c = sigmoid(keep) * c + sigmoid(write) * tanh(candidate)
//   h = sigmoid(show) * tanh(c)
__global__ void lstm_cell(float* h, float* c, const float* z, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float write = sigmoid(z[i]);
    // TODO: the other three, then c[i] and h[i]. tanh is tanhf here.
}
