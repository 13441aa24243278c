// One step of a GRU, in one launch. cell.cuh has the layouts. The gates are in PyTorch's order.
#include "cell.cuh"

// Besides the three gates, the backward pass needs what the reset gate multiplied.
enum Slot { RESET, UPDATE, CANDIDATE, RECALLED };
const int GATES = 3, SAVED = 4;

extern "C" __global__ void gru(float* __restrict__ h, float* c, float* __restrict__ saved,
                               const float* h_before, const float* c_before,
                               const float* from_input, const float* from_hidden, const float* bias,
                               const float* lengths, Step s) {
    Unit u = this_unit(s);
    if (u.i >= s.units) return;
    if (s.step >= (int)lengths[u.sentence]) {  // the sentence is over: carry its state along
        h[u.i] = h_before[u.i];
        return;
    }
    int r = u.at(RESET, GATES), z = u.at(UPDATE, GATES), n = u.at(CANDIDATE, GATES);
    float reset = sigmoid(from_input[r] + from_hidden[r] + bias[RESET * s.width + u.k]);
    float update = sigmoid(from_input[z] + from_hidden[z] + bias[UPDATE * s.width + u.k]);
    float recalled = from_hidden[n] + bias[CANDIDATE * s.width + u.k];
    float candidate = tanhf(from_input[n] + reset * recalled);

    h[u.i] = update * h_before[u.i] + (1.0f - update) * candidate;
    saved[u.at(RESET, SAVED)] = reset;
    saved[u.at(UPDATE, SAVED)] = update;
    saved[u.at(CANDIDATE, SAVED)] = candidate;
    saved[u.at(RECALLED, SAVED)] = recalled;
}

// grad_h arrives from the later step and leaves for the earlier one. The host then adds what flows
// through weight_hh to it. `before` is the hidden state that the step started from.
extern "C" __global__ void gru_backward(float* __restrict__ grad_input,
                                        float* __restrict__ grad_hidden, float* __restrict__ grad_h,
                                        float* grad_c, const float* grad_output, const float* saved,
                                        const float* before, const float* after,
                                        const float* lengths, Step s) {
    Unit u = this_unit(s);
    if (u.i >= s.units) return;
    int r = u.at(RESET, GATES), z = u.at(UPDATE, GATES), n = u.at(CANDIDATE, GATES);
    float dh = grad_h[u.i] + grad_output[u.i];
    if (s.step >= (int)lengths[u.sentence]) {
        grad_input[r] = grad_input[z] = grad_input[n] = 0.0f;
        grad_hidden[r] = grad_hidden[z] = grad_hidden[n] = 0.0f;
        grad_h[u.i] = dh;
        return;
    }
    float reset = saved[u.at(RESET, SAVED)], update = saved[u.at(UPDATE, SAVED)];
    float candidate = saved[u.at(CANDIDATE, SAVED)], recalled = saved[u.at(RECALLED, SAVED)];
    float dn = dh * (1.0f - update) * (1.0f - candidate * candidate);

    grad_input[r] = grad_hidden[r] = dn * recalled * reset * (1.0f - reset);
    grad_input[z] = grad_hidden[z] = dh * (before[u.i] - candidate) * update * (1.0f - update);
    grad_input[n] = dn;
    grad_hidden[n] = dn * reset;
    grad_h[u.i] = dh * update;
}
