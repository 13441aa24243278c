__constant__ float taps[3];

int main() {
    float host[5] = {};
    cudaMemcpyToSymbol(taps, host, sizeof host);  // error[invalid-copy]: 20 bytes of `taps`
}
