__global__ void scan() {
    __shared__ int sums[64];
    int t = threadIdx.x;
    sums[t] = t;
    for (int reach = 1; reach < 64; reach *= 2) {
        __syncthreads();
        if (t >= reach) sums[t] += sums[t - reach];  // error[race]: and only then write
    }
}

int main() { scan<<<1, 64>>>(); }
