__global__ void twice(float* a, int n) {}

int main() {
    float* a;
    int* whole;
    twice<<<1, 32>>>(whole, 4);
}
