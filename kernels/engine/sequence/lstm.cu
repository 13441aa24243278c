// One step of an LSTM: its four gates, its cell and its output, in one launch.
// cell.cuh has the layouts. The gates are in PyTorch's order.
#include "cell.cuh"

enum Gate { INPUT, FORGET, CANDIDATE, OUTPUT, GATES };

extern "C" __global__ void lstm(float* __restrict__ h, float* __restrict__ c,
                                float* __restrict__ saved, const float* h_before,
                                const float* c_before, const float* from_input,
                                const float* from_hidden, const float* bias, const float* lengths,
                                Step s) {
    Unit u = this_unit(s);
    if (u.i >= s.units) return;
    if (s.step >= (int)lengths[u.sentence]) {  // the sentence is over: carry its state along
        h[u.i] = h_before[u.i];
        c[u.i] = c_before[u.i];
        return;
    }
    float gate[GATES];
#pragma unroll
    for (int g = 0; g < GATES; g++) {
        int at = u.at(g, GATES);
        float sum = from_input[at] + from_hidden[at] + bias[g * s.width + u.k];
        gate[g] = g == CANDIDATE ? tanhf(sum) : sigmoid(sum);
        saved[at] = gate[g];
    }
    float cell = gate[FORGET] * c_before[u.i] + gate[INPUT] * gate[CANDIDATE];
    c[u.i] = cell;
    h[u.i] = gate[OUTPUT] * tanhf(cell);
}

// grad_h and grad_c arrive from the later step and leave for the earlier one. The host then adds
// what flows through weight_hh to grad_h. `before` and `after` are the cell's two states.
extern "C" __global__ void lstm_backward(float* __restrict__ grad_input, float* grad_hidden,
                                         float* __restrict__ grad_h, float* __restrict__ grad_c,
                                         const float* grad_output, const float* saved,
                                         const float* before, const float* after,
                                         const float* lengths, Step s) {
    Unit u = this_unit(s);
    if (u.i >= s.units) return;
    float dh = grad_h[u.i] + grad_output[u.i];
    if (s.step >= (int)lengths[u.sentence]) {
        for (int g = 0; g < GATES; g++) grad_input[u.at(g, GATES)] = 0.0f;
        grad_h[u.i] = dh;
        return;
    }
    float input = saved[u.at(INPUT, GATES)], forget = saved[u.at(FORGET, GATES)];
    float candidate = saved[u.at(CANDIDATE, GATES)], output = saved[u.at(OUTPUT, GATES)];
    float squashed = tanhf(after[u.i]);
    float dc = grad_c[u.i] + dh * output * (1.0f - squashed * squashed);

    grad_input[u.at(INPUT, GATES)] = dc * candidate * input * (1.0f - input);
    grad_input[u.at(FORGET, GATES)] = dc * before[u.i] * forget * (1.0f - forget);
    grad_input[u.at(CANDIDATE, GATES)] = dc * input * (1.0f - candidate * candidate);
    grad_input[u.at(OUTPUT, GATES)] = dh * squashed * output * (1.0f - output);
    grad_h[u.i] = 0.0f;
    grad_c[u.i] = dc * forget;  // only scaled, never squashed: why an LSTM can remember
}
