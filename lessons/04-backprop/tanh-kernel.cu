// The forward pass computed y = tanh(x). Adds this operation's share to dx.
__global__ void tanh_backward(const float* y, const float* dy, float* dx,
                              int n) {
    // TODO
}
