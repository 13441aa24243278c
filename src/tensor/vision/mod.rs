//! Operations on pictures.
//!
//! Shapes are PyTorch's: `[images, channels, height, width]` for pictures and
//! `[filters, channels, height, width]` for weights. In memory the channels come last, because
//! every inner loop here runs along them. A tensor that arrives laid out otherwise is copied once.

mod augment;
mod batch_norm;
mod conv;
mod depthwise;
mod direct;
mod enlarge;
mod expand;
mod grouped;
mod library;
mod patches;
mod pool;
mod side;
mod strips;
mod tensor_cores;
#[cfg(test)]
mod tests;
mod tiles;
mod window;
mod winograd;

use anyhow::Result;

pub use batch_norm::RunningStatistics;
pub use enlarge::Resizing;
pub use grouped::{check_groups, dilated};
pub use pool::Pooling;
pub use window::Sliding;

use super::{DType, Tensor, fusion};

const PICTURE_AXES: &str = "[images, channels, height, width]";

/// The sum of the rows of a contiguous tensor that is taken as a matrix with `columns` columns.
fn sum_rows(matrix: &Tensor, columns: usize) -> Result<Tensor> {
    let [sums] = fusion::column_sums([matrix.reshape(&[matrix.numel() / columns, columns])?])?;
    Ok(sums)
}

impl Tensor {
    /// The same four-axis tensor, lying in memory with its second axis innermost.
    pub fn channels_last(&self) -> Result<Self> {
        self.permute(&[0, 2, 3, 1])?.contiguous()?.by_channel()
    }

    /// Contiguous `[images, height, width, channels]` of `f32`, outside the graph.
    fn by_pixel(&self) -> Result<Self> {
        Ok(self.detach().float()?.permute(&[0, 2, 3, 1])?.contiguous()?.without_detours())
    }

    /// The same of `f32` or of bf16, starting at a multiple of 16 bytes.
    fn by_pixel_as(&self, dtype: DType) -> Result<Self> {
        let pixels = fusion::beside(self, || self.by_pixel())?;
        let pixels = if dtype == DType::BF16 { pixels.narrowed()? } else { pixels };
        if pixels.byte_span().start.is_multiple_of(16) { Ok(pixels) } else { pixels.duplicate() }
    }

    /// Undoes [`Self::by_pixel`], without copying.
    fn by_channel(&self) -> Result<Self> {
        self.permute(&[0, 3, 1, 2])
    }
}
