// Where z = 0 has got to after `steps` rounds of z -> z * z + c.
__global__ void orbit(const float2* c, float2* z, int n, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // TODO
}
