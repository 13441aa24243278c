__global__ void set(int* result) { *result = 1; }  // error[invalid-pointer]: host memory

int main() {
    int result;
    set<<<1, 1>>>(&result);
}
