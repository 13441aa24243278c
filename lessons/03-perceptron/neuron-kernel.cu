// x has n rows of `inputs` values.
// out[i] is 1 if row i makes the neuron fire, else 0.
__global__ void perceptron(const float* x, const float* w, float b,
                           float* out, int n, int inputs) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // TODO
}
