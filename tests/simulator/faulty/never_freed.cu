int main() {
    float* kept;
    for (int i = 0; i < 3; i++) cudaMalloc(&kept, 100);  // warning[leak]: 300 bytes in 3 allocations
    return 0;
}
