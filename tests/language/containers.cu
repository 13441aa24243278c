// The standard containers and algorithms.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <queue>
#include <set>
#include <string>
#include <tuple>
#include <vector>
using namespace std;

struct Edge {
    int to;
    float weight;
    string label;
};

template <class Container> void show(const char* name, const Container& items) {
    printf("%s:", name);
    for (const auto& item : items) printf(" %g", (double)item);
    printf("\n");
}

int twice(int x) { return 2 * x; }

int main() {
    vector<int> a(5), b(3, 7), c{3, 7}, d = {9, 2, 7, 2, 5};
    iota(a.begin(), a.end(), -2);
    a.insert(a.begin() + 1, b.begin(), b.end());
    a.erase(a.begin());
    a.push_back(a[0]);
    show("a", a), show("c", c);
    sort(d.begin(), d.end(), greater<int>());
    d.erase(unique(d.begin(), d.end()), d.end());
    show("d", d);
    sort(d.rbegin(), d.rend(), [](int x, int y) { return x % 3 < y % 3 || (x % 3 == y % 3 && x < y); });
    show("d", d);
    printf("%d %g %ld\n", *max_element(a.begin(), a.end()), accumulate(a.begin(), a.end(), 0.5), count(a.begin(), a.end(), 7));
    vector<float> sums(a.size());
    partial_sum(a.begin(), a.end(), sums.begin());
    transform(sums.begin(), sums.end(), sums.begin(), [scale = 0.5f](auto x) { return x * scale; });
    show("sums", sums);
    printf("%d %d %g\n", min({4, 2, 8}), std::max<int>(2.5, 1), clamp(1.5, 0.0, 1.0));

    vector<vector<Edge>> graph(3);
    graph[0].push_back({1, 0.5f, "first"});
    graph[0].emplace_back(Edge{2, 1.5f, "second"});
    auto copy = graph;
    copy[0][0].label += "!";
    graph.resize(20);
    for (auto& [to, weight, label] : graph[0]) printf("%d %g %s %s\n", to, weight, label.c_str(), copy[0][0].label.c_str());

    array<int, 4> fixed = {4, 1, 3};
    sort(begin(fixed), end(fixed));
    show("fixed", fixed);
    int plain[] = {3, 1, 2};
    reverse(begin(plain), end(plain));
    show("plain", plain);

    map<string, int> tally{{"z", 1}};
    for (const char* word : {"b", "a", "b"}) tally[word]++;
    tally.erase("z");
    for (const auto& entry : tally) printf("%s=%d\n", entry.first.c_str(), entry.second);
    show("set", set<int>(a.begin(), a.end()));
    queue<pair<int, int>> waiting;
    for (waiting.push({1, 0}); !waiting.empty(); waiting.pop())
        if (auto [value, depth] = waiting.front(); depth < 2) waiting.push({2 * value, depth + 1}), waiting.push(make_pair(2 * value + 1, depth + 1));
        else printf("leaf %d\n", value);

    for (const string& name : {string("kept"), string("alive")}) puts(name.c_str());
    vector<tuple<int, float, string>> shapes = {{1, 2.5f, "tuple"}, make_tuple(2, 1, "other")};
    auto [rows, ratio, title] = shapes[1];
    int low, high;
    tie(low, high) = make_tuple(rows, get<0>(shapes[0]));
    printf("%d %d %g %s\n", low, high, ratio, title.c_str());

    priority_queue<int, vector<int>, greater<int>> nearest;
    for (int item : a) nearest.push(item);
    for (; !nearest.empty(); nearest.pop()) printf("%d ", nearest.top());
    auto [x, y, z] = plain;
    auto& [p, q, r, s] = fixed;
    x++, s++;
    complex<double> turn = exp(complex<double>(0, 1)) * 2.0 / polar(1.0, 0.5);
    printf("%d %d %d %.6f %.6f\n", x, plain[0], fixed[3], std::abs(turn), arg(turn));

    auto numbers = make_unique<float[]>(3);
    numbers[1] = 2;
    unique_ptr<Edge> edge(new Edge{1, 2, "owned"}), other = std::move(edge);
    shared_ptr<vector<int>> shared = make_shared<vector<int>>(2, 9), again = shared;
    printf("%g %d %s %ld %d\n", numbers[0] + numbers[1], !edge, other->label.c_str(), shared.use_count(), (*again)[1]);

    vector<function<int(int)>> steps = {twice, [&](int x) { return x + a[0]; }};
    function<void()> greet = [] { puts("hello"); };
    greet();
    printf("%d\n", steps[1](steps[0](4)));
}
