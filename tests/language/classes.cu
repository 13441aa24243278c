// Constructors, destructors, inheritance, operators and lambdas.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

struct Noisy {
    const char* name;
    Noisy(const char* name) : name(name) { printf("+%s ", name); }
    Noisy(const Noisy& other) : name("copy") { printf("+copy(%s) ", other.name); }
    Noisy(Noisy&& other) : name(other.name) { other.name = "moved"; printf("+move "); }
    Noisy& operator=(const Noisy& other) { printf("=%s ", other.name); return *this; }
    ~Noisy() { printf("-%s ", name); }
};
struct Holder { Noisy first{"first"}, second = "second"; int count = 2; };
Noisy make(const char* name) { return Noisy(name); }
int length(Noisy noisy) { return strlen(noisy.name); }
Noisy global("global");

class Shape {
public:
    explicit Shape(int id) : id_(id) { made++; }
    virtual ~Shape() { printf("~Shape%d ", id_); }
    virtual float area() const = 0;
    virtual const char* name() const { return "shape"; }
    static int made;
protected:
    int id_;
};
int Shape::made = 0;
struct Tagged { char tag = 't'; };
struct Square final : Shape, Tagged {
    float side;
    Square(float side);
    Square() : Square(1) {}
    ~Square() override { printf("~Square "); }
    float area() const override;
    const char* name() const override { return side > 1 ? "square" : Shape::name(); }
};
Square::Square(float side) : Shape(made), side{side} {}
float Square::area() const { return side * side; }

namespace geometry {
struct Vec {
    float e[3];
    Vec() = default;
    constexpr Vec(float x, float y = 0, float z = 0) : e{x, y, z} {}
    float& operator[](int i) { return e[i]; }
    constexpr float operator[](int i) const { return e[i]; }
    Vec& operator+=(const Vec& o) { for (int i = 0; i < 3; i++) e[i] += o[i]; return *this; }
    Vec operator-() const { return {-e[0], -e[1], -e[2]}; }
    explicit operator bool() const { return e[0] != 0; }
    friend Vec operator+(Vec a, const Vec& b) { return a += b; }
};
float dot(const Vec& a, const Vec& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
}

enum class Mode : unsigned char { Read = 1, Write = 2 };
Mode operator|(Mode a, Mode b) { return Mode(int(a) | static_cast<int>(b)); }
typedef struct node { struct node* next; union { int whole; float real; }; } Node;
struct Counter {
    int total = 0;
    void add_all(int n) { auto add = [this](int x) { total += x; }; for (int i = 0; i <= n; i++) add(i); }
    static int next() { static int id = printf("once "); return id++; }
};

struct Pooled {
    void* operator new(size_t bytes) { printf("new(%zu) ", bytes); return malloc(bytes); }
    void operator delete(void* pointer) { printf("delete "); free(pointer); }
};
struct Job : Pooled { double cost; };

int main() {
    delete new Job;
    {
        Holder a, b = a;
        b = a;
        const Noisy& kept = make("kept");
        int n = length(kept) + 0;
        printf("%d ", n);
        Noisy moved = std::move(a.first);
        for (int i = 0; i < 3; i++) {
            Noisy inner("loop");
            if (i == 0) continue;
            if (i == 1) goto done;
        }
    done:
        printf("%s\n", n > 9 ? make("yes").name : make("no").name);
    }
    Noisy* many = new Noisy[2]{"a", "b"};
    delete[] many;
    puts("");

    Shape* shapes[] = {new Square(3), new Square};
    Tagged* tagged = static_cast<Square*>(shapes[0]);
    for (Shape* shape : shapes) printf("%s %g %c %d\n", shape->name(), shape->area(), tagged->tag, Shape::made);
    for (Shape* shape : shapes) delete shape;

    constexpr geometry::Vec up(0, 1);
    static_assert(up[1] == 1 && sizeof(up) == 12, "a constant object");
    geometry::Vec v = up + 2.0f;
    v[2] = 5;
    printf("\n%g %d %d\n", dot(v, -v), v ? 1 : 0, (int)(Mode::Read | Mode::Write));

    Node last = {nullptr, {0x3f800000}}, first = {.next = &last};
    printf("%g %d %zu\n", first.next->real, first.whole, sizeof(Node));

    Counter counter;
    counter.add_all(4);
    int base = 10, calls = 0;
    auto scaled = [=, &calls](int x) mutable { calls++; return [&] { return base++ * x; }(); };
    int (*plain)(int) = [](int x) { return x + 1; };
    int once = scaled(2), again = scaled(2);
    Counter::next();
    printf("%d %d %d %d %d %d %d\n", counter.total, once, again, base, calls, plain(1), Counter::next());
}
