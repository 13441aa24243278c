// The optimizers. One launch updates many parameters: a table says which blocks belong to which.
// The work is all memory traffic: Adam reads four numbers for each weight, and writes three.
#include "block.cuh"
#include "fault.cuh"

enum Rule { SGD, MOMENTUM, NESTEROV, ADAGRAD, ADADELTA, RMSPROP, ADAM };

const int MAX_SLOTS = 32, MAX_COUNTED = 128;
const int PER_THREAD = 4, PER_BLOCK = 256 * PER_THREAD;

// Each parameter has its own, since one that has no gradient sits a step out.
struct Controls {
    float steps, rate, unbias_mean, unbias_spread;
};

struct Counted {
    Controls* controls[MAX_COUNTED];
};

struct Slot {
    float* weight;
    const float* grad;
    float *first, *second;  // the rule's running figures, or null
    const float* rows;      // for a sparse gradient, the weight's row for each of its rows
    const Controls* controls;
    int count, width;
};

struct Table {
    Slot slots[MAX_SLOTS];
    unsigned end_block[MAX_SLOTS];
};

struct Settings {
    float lr;
    float keep_first, keep_second;  // how much of each running figure survives a step
    float eps;
    float penalty;                  // weight decay that joins the gradient
    float shrink;                   // weight decay that does not
    float clip;
};

// Counts the step, so that a replayed launch of `update` sees new figures each time. One block of
// one thread a parameter.
extern "C" __global__ void advance(const Counted counted, const float* factor, Settings s,
                                   const Fault* fault) {
    if (has_failed(fault)) return;
    Controls* controls = counted.controls[blockIdx.x];
    float steps = controls->steps + 1.0f;
    controls->steps = steps;
    controls->rate = factor ? s.lr * *factor : s.lr;
    controls->unbias_mean = 1.0f / (1.0f - powf(s.keep_first, steps));
    controls->unbias_spread = 1.0f / sqrtf(1.0f - powf(s.keep_second, steps));
}

// This block's slot. `start` becomes the position in it of this thread's first element.
__device__ __forceinline__ Slot find_slot(const Table& table, int& start) {
    int k = 0;
    while (blockIdx.x >= table.end_block[k]) k++;
    start = (blockIdx.x - (k > 0 ? table.end_block[k - 1] : 0)) * PER_BLOCK + threadIdx.x;
    return table.slots[k];
}

__device__ __forceinline__ float blend(float old, float keep, float fresh) {
    return keep * old + (1.0f - keep) * fresh;
}

// Updates the running figures m and v with gradient g, and says which way to move.
__device__ __forceinline__ float direction(unsigned rule, Settings s, Controls c, float g, float& m,
                                           float& v) {
    switch (rule) {
        case SGD:
            return g;
        case MOMENTUM:
        case NESTEROV:
            m = s.keep_first * m + g;
            return rule == NESTEROV ? g + s.keep_first * m : m;
        case ADAGRAD:
        case RMSPROP:
            m = rule == ADAGRAD ? m + g * g : blend(m, s.keep_first, g * g);
            return g / (sqrtf(m) + s.eps);
        case ADADELTA: {
            m = blend(m, s.keep_first, g * g);
            float delta = g * sqrtf((v + s.eps) / (m + s.eps));
            v = blend(v, s.keep_first, delta * delta);
            return delta;
        }
        default:
            m = blend(m, s.keep_first, g);
            v = blend(v, s.keep_second, g * g);
            return __fdividef(m * c.unbias_mean, sqrtf(v) * c.unbias_spread + s.eps);
    }
}

// `squares` is the squared length of all the gradients, or null when they are not clipped.
extern "C" __global__ void update(const Table table, unsigned rule, Settings s,
                                  const float* squares, const Fault* fault) {
    int start;
    Slot slot = find_slot(table, start);

    // All the loads come first, so that they wait for memory together.
    int at[PER_THREAD];
    float w[PER_THREAD], g[PER_THREAD], m[PER_THREAD], v[PER_THREAD];
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++) {
        int i = start + k * blockDim.x;
        at[k] = i < slot.count ? i : -1;
        if (at[k] >= 0 && slot.rows) {
            int row = slot.rows[i / slot.width];
            at[k] = row < 0 ? -1 : row * slot.width + i % slot.width;
        }
        bool live = at[k] >= 0;
        g[k] = live ? slot.grad[i] : 0.0f;
        w[k] = live ? slot.weight[at[k]] : 0.0f;
        m[k] = live && slot.first ? slot.first[at[k]] : 0.0f;
        v[k] = live && slot.second ? slot.second[at[k]] : 0.0f;
    }

    Controls c = *slot.controls;
    float scale = squares ? fminf(s.clip / (sqrtf(*squares) + 1e-6f), 1.0f) : 1.0f;
    if (has_failed(fault)) return;
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++) {
        if (at[k] < 0) continue;
        float way = direction(rule, s, c, g[k] * scale + s.penalty * w[k], m[k], v[k]);
        slot.weight[at[k]] = w[k] - c.rate * (way + s.shrink * w[k]);
        if (slot.first) slot.first[at[k]] = m[k];
        if (slot.second) slot.second[at[k]] = v[k];
    }
}

extern "C" __global__ void sum_of_squares(const Table table, float* total, float* parts,
                                          unsigned* ticket) {
    int start;
    Slot slot = find_slot(table, start);
    float sum = 0.0f;
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++) {
        int i = start + k * blockDim.x;
        if (i < slot.count) sum += slot.grad[i] * slot.grad[i];
    }
    grid_sum(total, block_sum(sum), parts, ticket);
}
