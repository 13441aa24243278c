void check(float* a);
int main() {
    check(nullptr);
}
