// Finds element number i in two arrays that have one shape but lie differently in memory:
// transposed, sliced or broadcast.
#pragma once

const int MAX_RANK = 8;

struct Walk {
    unsigned rank;
    unsigned sizes[MAX_RANK];       // innermost axis first
    unsigned strides[2][MAX_RANK];  // a stride of 0 repeats an element along that axis
};

struct Places {
    unsigned first, second;
};

__device__ __forceinline__ Places locate(const Walk& walk, unsigned i) {
    Places at = {0, 0};
    // Unrolled, every index into `walk` is a constant, so it stays out of slow local memory.
#pragma unroll
    for (int axis = 0; axis < MAX_RANK; axis++) {
        bool outermost = axis + 1 == walk.rank;
        unsigned position = outermost ? i : i % walk.sizes[axis];
        at.first += position * walk.strides[0][axis];
        at.second += position * walk.strides[1][axis];
        if (outermost) break;
        i /= walk.sizes[axis];
    }
    return at;
}
