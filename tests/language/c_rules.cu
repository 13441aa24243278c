// C's conversions, declarators, initialisers and control flow.
#include <stdio.h>
#include <stdlib.h>
#include <stddef.h>
#include <string.h>

typedef float (*Activation)(float);
float relu(float x) { return x > 0 ? x : 0; }
float square(float x) { return x * x; }
Activation table[] = {relu, &square};
float (*choose(int i))(float) { return table[i]; }
struct Padded { char a; double b; short c[3]; };
static const char* const names[] = {"zero", "one" "!", R"(t\w"o)"};
int grid[2][3] = {{1, 2}, {4}}, flat[2][2] = {1, 2, 3}, *corner = &grid[1][0];
extern int defined_later;
void fill(int rows[][3], int n) { for (int i = 0; i < n; i++) rows[i][2] = i + 7; }
void exchange(int& a, int* b) { int t = a; a = *b; *b = t; }
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
int next(int* state) { return ++*state; }

int main(int argc, char* argv[]) {
    unsigned char small = 250;
    small += 10;
    short narrow = 40000;
    bool flag = 0.1;
    flag += 2;
    printf("%d %d %d %d %d %u %ld\n", small, narrow, flag, -1 < 1u, -1L < 1u, -7 / 2u, -7 % 3L);
    printf("%zu %zu %zu %zu %zu %d %d\n", sizeof 2147483648, sizeof 0x80000000, sizeof('a'), sizeof(small + small), sizeof(1 ? 1 : 1.0f), '\377', 0b101 + 017 + 1'000);
    int whole = 7;
    whole *= 1.5;
    whole >>= 1;
    printf("%d %d %.9g %g %llu\n", whole, (int)-2.9f, (float)16777217, 0x1.8p1, (unsigned long long)1e19);
    printf("%g %g %s %s %zu %zu\n", choose(0)(-2), (*table[1])(3), names[1], names[2], sizeof(Padded), offsetof(Padded, c));

    fill(grid, 2);
    int (*row)[3] = grid + 1;
    printf("%d %d %d %d %td %d %d\n", (*row)[2], 1[grid[0]], flat[1][0], *corner, &grid[1][2] - &grid[1][0], defined_later, argc);
    int a = 1, b = 2, pair[2] = {};
    exchange(a, &b);
    (a > b ? a : b) = 9;
    pair[a & 1] = b++;
    int state = 0;
    printf("%d %d %d %d %d %d\n", a, b, pair[1], fibonacci(10), next(&state), next(&state));

    for (int i = 0, j = 5; i < j; i++, j--)
        switch (i) {
        case 0: printf("a");
        case 1: { printf("b"); break; }
        default: printf("c"); continue;
        }
    int tries = 0;
again:
    do printf("%d", tries); while (++tries % 2);
    if (tries < 4) goto again;
    while (int left = 6 - tries++) printf(" left%d", left);

    int length = tries;
    float varying[length];
    memset(varying, 0, length * sizeof(float));
    varying[length - 1] = 2;
    int plane[length][tries + 1] = {0};
    plane[2][1] = sizeof plane + sizeof plane[0];
    printf(" %d %d", ((int*)plane)[2 * (tries + 1) + 1], plane[length - 1][tries]);
    char word[8] = "hi", *cursor = word;
    while (*cursor) *cursor++ -= 32;
    double (*block)[2] = (double (*)[2])calloc(2, sizeof *block);
    float real = 1;
    printf(" %g %s %g %x\n", varying[0] + varying[length - 1], word, block[1][1], *(unsigned*)&real);
    free(block);
    return 0;
}
int defined_later = 11;
