int main() {
    float host[4] = {}, *device;
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(host, device, sizeof host, cudaMemcpyHostToDevice);  // error[invalid-copy]: swap the two
}
