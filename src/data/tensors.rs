//! Between a data set's columns and tensors.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::{Column, Values};
use crate::tensor::{DType, Device, Tensor};

/// So many bytes go to a card as they are, which is a quarter of their floats. Fewer are not worth
/// two launches, and more would need much room while they are scaled.
const WIDENED_ON_A_CARD: Range<usize> = 16 << 10..16 << 20;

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
        let stored = match &self.values {
            Values::Bytes { bytes, scale }
                if Device::current().is_gpu() && WIDENED_ON_A_CARD.contains(&bytes.len()) =>
            {
                widened(bytes, *scale, &shape)?
            }
            _ => Tensor::from_vec(self.gather(0..self.rows()), &shape)?,
        };
        if self.channels_last { stored.permute(&[0, 3, 1, 2]) } else { Ok(stored) }
    }
}

fn widened(bytes: &[u8], scale: f32, shape: &[usize]) -> Result<Tensor> {
    Tensor::from_bytes(bytes, shape, DType::U8)?.float()?.affine(scale, 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::testing::on_every_launcher;

    on_every_launcher!(a_device_widens_bytes_as_the_host_does);

    fn a_device_widens_bytes_as_the_host_does() -> Result<()> {
        let (bytes, scale) = (Vec::from_iter(0..=u8::MAX), 1.0 / 255.0);
        let values = Values::Bytes { bytes: bytes.clone().into(), scale };
        let column = Column { shape: vec![4], channels_last: false, values };
        assert_eq!(widened(&bytes, scale, &[64, 4])?.to_vec()?, column.gather(0..64));
        Ok(())
    }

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
