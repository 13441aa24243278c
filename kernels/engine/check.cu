// Looks for a value outside a range, such as a bad index, and notes the first that it finds for the
// host to report later. One thread a value.
#include "fault.cuh"
#include "typed/elements.cuh"

struct Demand {
    double least, most;
    double allowed;  // one more number that passes, or NaN
};

// With `fractions`, a value may have one, and only its whole part counts.
extern "C" __global__ void check_range(Fault* fault, unsigned long long check, const void* values,
                                       int type, Demand demand, bool fractions, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double value = load<double>(values, type, i), whole = trunc(value);
    bool is_inside = whole == demand.allowed || (demand.least <= whole && whole <= demand.most);
    if (is_inside && (fractions || whole == value)) return;
    if (atomicCAS(&fault->check, 0ull, check) == 0ull) fault->value = value;
}
