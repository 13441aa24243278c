__device__ bool found;

__global__ void search() {
    if (threadIdx.x % 10 == 3) found = true;  // warning[race]: the same value
}

int main() { search<<<2, 64>>>(); }
