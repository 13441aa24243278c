__global__ void twice(const float* a) {
    a[0] *= 2;
}
