// The neuron fires when w[0] * first + w[1] * second + b is above zero.
w = [1, -1]
b = -0.5
