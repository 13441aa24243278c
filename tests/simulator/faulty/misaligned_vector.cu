__global__ void clear(float* a) {
    ((float4*)(a + 1))[threadIdx.x] = make_float4(0, 0, 0, 0);  // error[misaligned]: byte 4 of `a`
}

int main() {
    float* a;
    cudaMalloc(&a, 1024);
    clear<<<1, 8>>>(a);
}
