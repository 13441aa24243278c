//! Layers, optimizers and the training loop.

mod evaluate;
mod feed;
mod init;
pub mod layers;
mod model;
mod objective;
mod optimizer;
mod recipe;
pub mod saved;
mod schedule;
pub mod sequence;
#[cfg(test)]
mod tests;
mod train;
pub mod vision;

pub use evaluate::{Score, evaluate, outputs, predict};
pub use init::Init;
pub use model::{Layer, Model, Pass};
pub use objective::{Loss, Objective};
pub use optimizer::Optimizer;
pub use recipe::Recipe;
pub use schedule::Schedule;
pub use train::{Plan, Run, train};
