void twice(float* a) {}

int main() {
    twice<<<1, 32>>>(nullptr);
}
