// x: [n, inputs]   w: [inputs, neurons]   b: [neurons]   out: [n, neurons]
__global__ void layer(const float* x, const float* w, const float* b,
                      float* out, int n, int inputs, int neurons) {
    int neuron = blockIdx.x * blockDim.x + threadIdx.x;
    int example = blockIdx.y * blockDim.y + threadIdx.y;
    // TODO
}
