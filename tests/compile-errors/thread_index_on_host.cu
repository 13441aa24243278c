void twice(float* a) {
    a[threadIdx.x] *= 2;
}
