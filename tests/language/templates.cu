// Templates, constant expressions and the preprocessor.
#include <cstdio>
#include <type_traits>

#define STRING(x) #x
#define EXPANDED(x) STRING(x)
#define JOIN(a, b) a##b
#define LOG(format, ...) printf("[" format "]\n", ##__VA_ARGS__)
#define TILE (4 * SCALE)
#define SCALE 2
#define SELF SELF + 1
#define APPLY(f, x) f(x)
#if defined(TILE) && TILE > 7 && !defined NOTHING && (0 ? 1 / 0 : -1 < 0u ? 0 : 1)
#define CHOSEN "if"
#elif 1
#define CHOSEN "elif"
#endif

template <int N> struct Factorial { static const long value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { enum { value = 1 }; };
constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
constexpr unsigned next_power(unsigned n) { unsigned p = 1; while (p < n) p <<= 1; return p; }
template <typename T> constexpr T pi = T(3.1415926535897932);

template <typename T, int Rows, int Columns = Rows> class Matrix {
    T cells[Rows][Columns] = {};
public:
    using value_type = T;
    Matrix() {}
    Matrix(T diagonal);
    T& operator()(int r, int c) { return cells[r][c]; }
    T trace() const;
    template <typename U> Matrix<U, Rows, Columns> as();
};
template <typename T, int R, int C> Matrix<T, R, C>::Matrix(T diagonal) { for (int i = 0; i < R; i++) cells[i][i] = diagonal; }
template <typename T, int R, int C> T Matrix<T, R, C>::trace() const { T t{}; for (int i = 0; i < R; i++) t += cells[i][i]; return t; }
template <typename T, int R, int C> template <typename U> Matrix<U, R, C> Matrix<T, R, C>::as() { return Matrix<U, R, C>(U(cells[0][0])); }
template <typename T, int R, int C> int cells(const Matrix<T, R, C>&) { return R * C; }

template <typename T> const char* kind(T) { return "value"; }
template <typename T> const char* kind(T*) { return "pointer"; }
template <> const char* kind<char>(char) { return "char"; }
const char* kind(double) { return "double"; }
template <typename T> T later(T x, int times = 2);
template <typename T, size_t N> constexpr size_t count(const T (&)[N]) { return N; }
template <typename T> typename std::enable_if<std::is_integral<T>::value, int>::type pick(T) { return 1; }
template <typename T, std::enable_if_t<std::is_floating_point_v<T>, bool> = true> int pick(T) { return 2; }
template <typename A, typename B> auto add(A a, B b) -> decltype(a + b) { return a + b; }
template <typename T> struct Add { T operator()(T a, T b) const { return a + b; } };
template <template <typename> class Op, typename T> T fold(T a, T b) { return Op<T>()(a, b); }
template <int (*F)(int, int)> int call() { return F(7, 2); }
template <typename... Ts> auto sum(Ts... values) { return (values + ... + 0); }
void print_all() { puts(""); }
template <typename First, typename... Rest> void print_all(First first, Rest... rest) {
    printf("%d/%zu ", (int)first, sizeof...(rest));
    print_all(rest...);
}
template <int N> int unrolled() { if constexpr (N == 0) return 0; else return N + unrolled<N - 1>(); }
template <typename T, typename = void> struct HasTrace : std::false_type {};
template <typename T> struct HasTrace<T, std::void_t<decltype(&T::missing)>> : std::true_type {};
template <typename Derived> struct Base { int twice() { return 2 * static_cast<Derived*>(this)->once(); } };
template <typename T> struct Tally { static int count; };
template <typename T> int Tally<T>::count = sizeof(T);
template <> int Tally<char>::count = 100;
struct Sizes { int n = 3, bytes = n * 4; };
struct Leaf : Base<Leaf> { int once() { return 21; } };

int main() {
    int SELF_ = 1, JOIN(x, 1) = 5;
    LOG("plain");
    LOG("%s %s %s %d %d", STRING(TILE  "a\n"), EXPANDED(TILE), EXPANDED(SELF), x1 + SELF_, __LINE__);
    LOG("%s %s", CHOSEN, APPLY(STRING, SCALE));

    float tiles[ceil_div(10, 4)][next_power(5)];
    printf("%ld %zu %zu %.10f\n", Factorial<10>::value, count(tiles), count(tiles[0]), pi<float>);
    Matrix<float, 3> m(1.5f);
    m(2, 2) = 4;
    Matrix<int, (4 > 2), 8 / 4>::value_type n = cells(m);
    printf("%g %d %d\n", m.trace(), m.as<int>().trace(), n);
    printf("%s %s %s %s %s\n", kind(1), kind(&n), kind('c'), kind(1.0), kind(1.0f));
    printf("%g %d %d %g %d %d\n", later(1.5), pick(1L), pick(1.f), add(1, 0.5), fold<Add>(2, 3), call<ceil_div>());
    Tally<short>::count++;
    print_all(Tally<short>::count, Tally<double>::count, Tally<char>::count, Sizes{}.bytes);
    print_all(sum(), sum(1, 2.5, 'a'), unrolled<4>(), HasTrace<Leaf>::value, Leaf().twice());
}

template <typename T> T later(T x, int times) { return x * times; }
