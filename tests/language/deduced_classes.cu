// Variables of the library's class templates, without the templates' arguments.
#include <array>
#include <chrono>
#include <iostream>
#include <random>
#include <vector>

const std::array weights{0.25f, 0.5f, 0.25f};

int main() {
    std::vector listed = {1, 2, 3};
    std::vector filled(4, 0.5);
    std::vector part(listed.begin() + 1, listed.end());
    std::vector copied = filled;
    std::vector same{listed};
    std::pair both(1, 2.5);
    std::chrono::duration time = std::chrono::seconds(2) - std::chrono::milliseconds(1);
    std::mt19937 engine(3);
    std::uniform_real_distribution real(0.f, 1.f);
    std::uniform_int_distribution die{1, 6};
    std::cout << sizeof weights << " " << part[0] << " " << copied[3] << " " << same.size() << " " << both.second << "\n";
    std::cout << time.count() << " " << real(engine) << " " << die(engine) << "\n";
}
