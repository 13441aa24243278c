//! Layers, losses, optimizers and the training loop.
