//! Between a data set's columns and tensors.

use anyhow::{Result, ensure};

use super::Column;
use crate::tensor::Tensor;

impl Column {
    /// A copy of a tensor whose first axis counts examples. One with four axes holds pictures.
    pub fn from_tensor(tensor: &Tensor) -> Result<Self> {
        let shape = tensor.shape();
        ensure!(
            !shape.is_empty() && tensor.numel() > 0,
            "examples need a tensor with one row for each, not one of shape {shape:?}"
        );
        let channels_last = shape.len() == 4;
        let stored =
            if channels_last { tensor.detach().permute(&[0, 2, 3, 1])? } else { tensor.detach() };
        Ok(Self { channels_last, ..Self::floats(&stored.shape()[1..], stored.to_vec()?) })
    }

    /// All the rows as one tensor on the current device.
    pub fn to_tensor(&self) -> Result<Tensor> {
        let shape = [&[self.rows()], &self.shape[..]].concat();
        let stored = Tensor::from_vec(self.gather(0..self.rows()), &shape)?;
        if self.channels_last { stored.permute(&[0, 3, 1, 2]) } else { Ok(stored) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_are_stored_by_pixel_and_shown_by_channel() -> Result<()> {
        let pictures = Tensor::arange(0.0, 6.0, 1.0)?.reshape(&[1, 3, 1, 2])?;
        let column = Column::from_tensor(&pictures)?;
        assert_eq!(column.gather([0]), [0.0, 2.0, 4.0, 1.0, 3.0, 5.0]);
        let shown = column.to_tensor()?;
        assert_eq!((shown.shape(), shown.to_vec()?), (pictures.shape(), pictures.to_vec()?));
        Ok(())
    }
}
