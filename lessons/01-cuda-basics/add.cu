// One block, with one thread for each element.
__global__ void add(const float* a, const float* b, float* out) {
    // TODO: find this thread's element, and set it in `out`.
}
