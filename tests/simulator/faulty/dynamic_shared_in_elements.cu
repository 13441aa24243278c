__global__ void stage() {
    extern __shared__ float staged[];
    staged[threadIdx.x] = 1;  // error[out-of-bounds]: the launch gave it 64 bytes
}

int main() { stage<<<1, 64, 64>>>(); }
