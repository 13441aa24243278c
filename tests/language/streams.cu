// Streams, strings, the C library, clocks and random numbers.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <limits>
#include <random>
#include <sstream>
#include <string>

struct Point { float x, y; };
std::ostream& operator<<(std::ostream& out, const Point& p) { return out << '(' << p.x << ", " << p.y << ')'; }
enum Colour { Red, Green = 5, Blue };
int by_value(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

int main() {
    using std::cout;
    using std::endl;
    cout << 1 << ' ' << -2L << ' ' << 3.5f << ' ' << 1e20 << ' ' << true << ' ' << (uint8_t)65 << ' ' << Blue << ' ' << sizeof(int) << endl;
    cout << std::setw(8) << std::fixed << std::setprecision(2) << 3.14159 << '|' << std::left << std::setw(5) << "ab" << '|' << Point{1, 2} << "\n";
    cout << std::right << std::setfill('0') << std::setw(6) << std::hex << 255 << ' ' << -1 << std::dec << ' ' << std::scientific << 1234.5 << std::boolalpha << ' ' << false << endl;
    cout.unsetf(std::ios::floatfield);
    cout.precision(9);
    cout << std::numeric_limits<float>::max() << ' ' << std::numeric_limits<int>::min() << ' ' << std::numeric_limits<size_t>::max() << ' ' << -INFINITY << endl;
    cout << std::pow(2, 10) << ' ' << std::sqrt(2.0f) << ' ' << sqrt(2) << ' ' << std::abs(-2.5) << ' ' << pow(1.5f, 2) << ' ' << std::fmod(7.5, 2) << ' ' << std::isnan(NAN) << endl;

    std::string name = "tile", line(3, '-');
    name += "_" + std::to_string(16) + '.' + std::to_string(0.5f);
    cout << line << name.substr(name.find('_') + 1, 2) << ' ' << name << ' ' << (name < "u") << ' ' << (name.find("x") == std::string::npos) << ' ' << std::stoi("42abc") << endl;
    cout << (name.empty() ? "none" : (name + "?").c_str()) << endl;
    std::istringstream in("7 -2.5e1 word\nsecond line");
    int whole;
    double real;
    std::string word;
    in >> whole >> real >> word;
    while (std::getline(in, line)) cout << '[' << line << ']';
    std::ostringstream out;
    out << whole << '/' << real << '/' << word;
    cout << out.str() << endl;

    char text[32] = "a,b,,c";
    for (char* part = strtok(text, ","); part; part = strtok(NULL, ",")) cout << part << strlen(part);
    srand(7);
    int values[5];
    for (int& value : values) value = rand() % 100;
    qsort(values, 5, sizeof values[0], by_value);
    printf(" %d %d %d %d\n", values[0], values[4], rand() % 10, rand() % 10);

    namespace time = std::chrono;
    auto start = time::high_resolution_clock::now();
    time::steady_clock::time_point begun = time::steady_clock::now();
    time::duration<float, std::milli> taken = time::high_resolution_clock::now() - start;
    cout << (taken.count() >= 0) << ' ' << (time::duration_cast<time::microseconds>(time::steady_clock::now() - begun).count() >= 0) << ' '
         << time::duration<double>(time::milliseconds(1500) + time::seconds(1)).count() << endl;

    std::mt19937 engine(42);
    std::mt19937_64 wide(1);
    std::default_random_engine simple;
    std::uniform_real_distribution<float> unit(-1, 1);
    std::uniform_real_distribution<> fine;
    std::uniform_int_distribution<int> die(1, 6);
    std::normal_distribution<double> bell(0, 2);
    for (int i = 0; i < 3; i++)
        cout << unit(engine) << ' ' << fine(engine) << ' ' << die(engine) << ' ' << bell(engine) << ' ' << die(wide) << ' ' << fine(wide) << ' ' << die(simple) << ' ' << unit(simple) << ' ' << fine(simple) << endl;
    std::shuffle(values, values + 4, engine);
    std::shuffle(values, values + 5, engine);
    for (int value : values) cout << value << ' ';
    cout << endl;
}
