__global__ void meet() {
    __syncwarp(0xffff);  // error[barrier-divergence]: leaves it out
}

int main() { meet<<<1, 32>>>(); }
