// Adds a bias to every row of a matrix and applies ReLU, in one pass. `bias` may be null.

extern "C" __global__ void add_bias(float* __restrict__ y, const float* __restrict__ bias,
                                    bool relu, int width, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = bias ? y[i] + bias[i % width] : y[i];
    y[i] = relu && value < 0.0f ? 0.0f : value;
}
