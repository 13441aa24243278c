//! The operations, each with its gradient beside it.

pub mod batch;
mod binary;
mod check;
mod choose;
mod clock;
mod composed;
mod convert;
mod copy;
mod create;
mod cross_entropy;
mod custom;
mod dropout;
mod factors;
mod index;
mod join;
mod linear;
mod matmul;
mod pointwise_loss;
mod reduce;
mod scan;
mod softmax;
#[cfg(test)]
mod tests;
mod typed;
mod unary;
pub mod update;
mod view;

pub use binary::Binary;
pub use check::Demand;
pub use clock::Clock;
pub use cross_entropy::CrossEntropy;
pub use pointwise_loss::Pointwise;
pub use reduce::Reduction;
pub use unary::Unary;
