//! The operations, each with its gradient beside it.

pub mod batch;
mod binary;
mod copy;
mod create;
mod custom;
mod dropout;
mod index;
mod linear;
mod loss;
mod matmul;
mod reduce;
mod softmax;
#[cfg(test)]
mod tests;
mod unary;
pub mod update;
mod view;

pub use binary::Binary;
pub use loss::CrossEntropy;
pub use reduce::Reduction;
pub use unary::Unary;
