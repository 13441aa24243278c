// The two blocks are far enough apart to run on different cores.
__device__ float cells[64 * 64];

__global__ void relax() {
    int i = blockIdx.x * 64 + threadIdx.x;
    float value = i == 64 * 64 - 1 ? cells[70] : 1;  // error[race]: thread 6 of block 1 wrote it
    for (int k = 0; k < 200; k++) value = value * 0.5f + k;
    cells[i] = value;
}

int main() { relax<<<64, 64>>>(); }
