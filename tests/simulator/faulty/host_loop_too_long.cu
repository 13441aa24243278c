#include <vector>

int main() {
    std::vector<int> values(10);
    for (int i = 0; i <= 10; i++) values[i] = i;  // error[out-of-bounds]: values[10]
}
