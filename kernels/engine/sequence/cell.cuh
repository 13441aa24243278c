// What the recurrent cells share. A cell kernel does one step of time for a whole batch, with one
// thread for each hidden unit of each sentence. The matrix products have been done already:
//   from_input   [sentences][gates][width]  this step's words times weight_ih, plus bias_ih
//   from_hidden  [sentences][gates][width]  the last hidden state times weight_hh
// All the cells take the same parameters, so that one loop on the host drives any of them.
#pragma once
#include "numbers.cuh"

struct Step {
    int step, width, units;  // units = sentences x width
};

// Where a thread stands.
struct Unit {
    int i;  // in an array of [sentences][width]
    int sentence, k, width;

    // In an array of [sentences][gates][width].
    __device__ int at(int gate, int gates) const { return (sentence * gates + gate) * width + k; }
};

__device__ __forceinline__ Unit this_unit(Step s) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    Unit unit = {i, i / s.width, i % s.width, s.width};
    return unit;
}
