__global__ float total(float* a) { return a[0]; }
