int main() { return cdiv(1000, 256); }
