//! Tensors, autograd, and the back ends that compute them.
