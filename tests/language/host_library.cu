// The less common parts of the host's library.
#include <algorithm>
#include <bitset>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <iterator>
#include <numeric>
#include <optional>
#include <queue>
#include <random>
#include <unistd.h>
#include <vector>

template <class Items> void show(const Items& items) {
    std::copy(items.begin(), items.end(), std::ostream_iterator<int>(std::cout, " "));
    std::cout << "\n";
}

std::optional<int> half_of(int number) {
    if (number % 2) return std::nullopt;
    return number / 2;
}

int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

int main() {
    std::deque<int> line = {1, 2};
    for (int i = 3; i < 9; i++) line.push_front(i), line.push_back(-i);
    show(line);
    while (line.size() > 2) line.pop_front();
    line.pop_back();
    std::cout << line.front() << " " << line.back() << " " << line[0] << "\n";

    std::optional<int> found = half_of(8), copy = found;
    std::cout << *copy << " " << half_of(3).value_or(-1) << " " << bool(half_of(3)) << "\n";
    std::bitset<8> mask(0x35);
    std::cout << mask << " " << mask.count() << " " << mask.flip(1).to_ulong() << "\n";

    std::vector<int> items = {1, 4, 9, 16, 25, 36}, steps(6);
    int wanted = 16;
    std::cout << (int*)bsearch(&wanted, items.data(), 6, sizeof(int), compare) - items.data() << "\n";
    std::adjacent_difference(items.begin(), items.end(), steps.begin());
    show(steps);
    std::cout << std::transform_reduce(items.begin(), items.end(), steps.begin(), 0) << " "
              << std::transform_reduce(items.begin(), items.end(), 0, std::plus<>(), [](int x) { return -x; })
              << " " << *std::mismatch(items.begin(), items.end(), steps.begin()).second << "\n";
    auto middle = std::partition(items.begin(), items.end(), [](int x) { return x % 2 == 0; });
    std::advance(middle, -1);
    std::iter_swap(middle, items.begin());
    std::replace(items.begin(), items.end(), 9, 0);
    std::random_shuffle(items.begin(), items.end());
    std::swap_ranges(items.begin(), items.begin() + 2, steps.begin());
    std::reverse_copy(items.begin(), items.end(), steps.begin());
    show(steps);

    std::string word = "a b c";
    word.erase(std::remove(word.begin(), word.end(), ' '), word.end());
    word.erase(word.begin());
    word.erase(0, 0).insert(1, 2, '-');
    std::queue<std::pair<int, int>> waiting;
    waiting.emplace(1, 2);
    std::cout << word << " " << waiting.front().second << " " << (items < steps) << (steps < items) << "\n";

    std::mt19937 engine(1);
    unsigned seed = 7;
    printf("%.6f %d %d %d\n", std::exponential_distribution<double>(2)(engine), rand_r(&seed), std::lcm(4, 6),
           div(7, 2).rem);

    const char* words[] = {"program", "-vn", "12", "-k3", "file", nullptr};
    for (int letter; (letter = getopt(5, (char**)words, "vn:k:")) != -1;)
        printf("%c=%s ", letter, optarg ? optarg : "on");
    printf("%s\n", words[optind]);
}
