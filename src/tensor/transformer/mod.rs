//! What a transformer is made of, beside products: norms, smooth activations, attention, and the
//! sampling of its next token.
//!
//! Norms and activations are written with the ordinary operations, and fused like a learner's own.
//! Attention has kernels and CPU loops of its own, since its scores must never reach memory.

mod activations;
mod attention;
mod norms;
mod on_cpu;
mod on_gpu;
mod packed;
mod sampling;
#[cfg(test)]
mod tests;

use anyhow::Result;

pub use activations::Gelu;
pub use attention::Attention;
pub use norms::Norm;
pub use on_gpu::EngineLaunch;

use super::{DType, Tensor};

impl Tensor {
    /// Does `work` in `f32` at least, so that 16-bit values are rounded once and not at every step.
    pub(super) fn widened(&self, work: impl FnOnce(&Self) -> Result<Self>) -> Result<Self> {
        self.ensure_real()?;
        match self.dtype {
            DType::F64 => work(self),
            narrow => work(&self.float()?)?.cast(narrow.with_fractions()),
        }
    }
}
