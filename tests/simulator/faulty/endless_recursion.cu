__device__ int down(int n) { return down(n - 1) + 1; }  // error: calls deep

__global__ void start() { down(3); }

int main() { start<<<1, 1>>>(); }
