// y = a * x + y, for n elements.
__global__ void saxpy(float a, const float* x, float* y, int n) {
    // TODO: one element for each thread, in a grid of many blocks.
}
