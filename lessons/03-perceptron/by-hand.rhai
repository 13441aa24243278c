// The neuron fires when w[0] * first + w[1] * second + b is above zero.
// TODO: make it fire for (1, 0) only.
w = [0, 0]
b = 0
