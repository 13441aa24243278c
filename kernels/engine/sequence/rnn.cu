// One step of a plain RNN: h = tanh(from_input + from_hidden + bias). cell.cuh has the layouts.
#include "cell.cuh"

extern "C" __global__ void rnn(float* h, float* c, float* saved, const float* h_before,
                               const float* c_before, const float* from_input,
                               const float* from_hidden, const float* bias, const float* lengths,
                               Step s) {
    Unit u = this_unit(s);
    if (u.i >= s.units) return;
    bool has_ended = s.step >= (int)lengths[u.sentence];
    h[u.i] = has_ended ? h_before[u.i] : tanhf(from_input[u.i] + from_hidden[u.i] + bias[u.k]);
}

// `before` and `after` are the hidden states on either side of the step.
extern "C" __global__ void rnn_backward(float* grad_input, float* grad_hidden, float* grad_h,
                                        float* grad_c, const float* grad_output, const float* saved,
                                        const float* before, const float* after,
                                        const float* lengths, Step s) {
    Unit u = this_unit(s);
    if (u.i >= s.units) return;
    bool has_ended = s.step >= (int)lengths[u.sentence];
    float dh = grad_h[u.i] + grad_output[u.i];
    grad_input[u.i] = has_ended ? 0.0f : dh * (1.0f - after[u.i] * after[u.i]);
    grad_h[u.i] = has_ended ? dh : 0.0f;
}
