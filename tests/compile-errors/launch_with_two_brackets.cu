__global__ void twice(float* a, int n) {}

int main() {
    float* a;
    twice<<1, 32>>(a, 4);
}
