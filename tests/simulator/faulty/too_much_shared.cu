__global__ void nothing() {}

int main() { nothing<<<1, 32, 64 << 10>>>(); }  // error[invalid-launch]: the limit is 49152
