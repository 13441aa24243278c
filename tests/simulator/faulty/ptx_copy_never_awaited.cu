__global__ void fetch(int* a) {
    __shared__ int tile[32];
    unsigned place = __cvta_generic_to_shared(&tile[threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(place), "l"(&a[threadIdx.x]));
    a[32 + threadIdx.x] = tile[threadIdx.x];  // error[race]: with `cp.async.wait_all`
}
int main() { int* a; cudaMalloc(&a, 256); cudaMemset(a, 0, 256); fetch<<<1, 32>>>(a); }
