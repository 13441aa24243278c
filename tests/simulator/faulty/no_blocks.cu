__global__ void nothing() {}

int main() { nothing<<<100 / 256, 256>>>(); }  // error[invalid-launch]: 0 blocks
