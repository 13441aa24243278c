// What check.cu notes of a bad index. The host learns of it some steps later, so until then the
// kernels that change a model look here, and leave the model as it was.
#pragma once

struct Fault {
    unsigned long long check;  // the number of the check that failed, or 0
    double value;
};

// Outside a listed step there is no note: the host has checked already.
__device__ __forceinline__ bool has_failed(const Fault* fault) { return fault && fault->check != 0; }
