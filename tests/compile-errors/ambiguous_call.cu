void f(float);
void f(long);
int main() {
    f(1);
}
