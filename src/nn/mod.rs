//! Layers, optimizers and the training loop.
//!
//! Start at `model`, which says what a layer is; `layers`, `vision` and `sequence` hold the layers
//! themselves. `train` is the loop: `feed` cuts its batches, `objective` scores them and
//! `optimizer` moves the weights. `state` lists its tensors, and `recipe` and `saved` put it on disk.

mod evaluate;
mod feed;
mod init;
pub mod layers;
mod model;
mod objective;
mod optimizer;
mod output;
mod recipe;
pub mod saved;
mod schedule;
mod scores;
pub mod sequence;
mod slot;
mod state;
#[cfg(test)]
mod tests;
mod train;
pub mod vision;

pub use evaluate::{Score, evaluate, outputs, predict};
pub use init::Init;
pub use model::{Layer, Model, Pass};
pub use objective::{Loss, Objective, Target};
pub use optimizer::{Optimizer, OwnRule, Update};
pub use output::Output;
pub use recipe::Recipe;
pub use schedule::Schedule;
pub use scores::Scorer;
pub use state::{Claim, Held};
pub use train::{Plan, Run, StandIn, explain, train};
