__global__ void nothing() {}

int main() { nothing<<<dim3(65535, 65535), 256>>>(); }  // error[unsupported]: too many threads
