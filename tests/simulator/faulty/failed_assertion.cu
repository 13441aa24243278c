#include <cassert>

__global__ void check() { assert(threadIdx.x != 5); }  // error: thread 5 of block 0

int main() { check<<<1, 32>>>(); }
