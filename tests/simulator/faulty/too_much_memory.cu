int main() {
    char* all;
    cudaMalloc(&all, (size_t)8 << 30);  // error[unsupported]: 2 GiB
}
