//! Layers, optimizers and training at the prompt.

pub mod explain;
mod files;
#[cfg(test)]
mod function_tests;
mod layers;
mod models;
mod optimizers;
#[cfg(test)]
mod replay_tests;
mod runs;
#[cfg(test)]
mod tests;
mod training;
mod transformer;
#[cfg(test)]
mod transformer_tests;

use crate::language::Library;

pub fn register(library: &mut Library) {
    library.topic(
        "Layers and models",
        "A model is a layer, a `sequential` of layers, or any function of a tensor. Call it as \
         `net(x)`. `net[0]` is its first layer, and `net[0].weight` that layer's weight. \
         `head.weight = table.weight` ties two layers, and `= table.weight.detach()` copies the values.",
    );
    library.pure(layers::register);
    models::register(library);
    files::register(library);
    library.pure(transformer::register);
    library.topic(
        "Training",
        "`train` runs the whole loop. To write one by hand, call `loss.backward()`, then \
         `optimizer.step(net)` and `net.zero_grad()`.",
    );
    training::register(library);
    runs::register(library);
    optimizers::register(library);
}
