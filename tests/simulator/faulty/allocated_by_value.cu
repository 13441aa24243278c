void allocate(int* pointer) { cudaMalloc(&pointer, 128); }

__global__ void set(int* a) { a[threadIdx.x] = 1; }  // error[invalid-pointer]: null pointer

int main() {
    int* a = nullptr;
    allocate(a);
    set<<<1, 32>>>(a);
}
