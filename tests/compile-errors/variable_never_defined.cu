extern int width;
int main() {
    return width;
}
