//! Running totals in one launch.

use anyhow::Result;

use crate::cuda::LaunchShape;
use crate::tensor::gpu::Args;
use crate::tensor::{DType, Device, Tensor};

/// As in `scan.cu`. One block takes a whole line, so it should not be much longer.
const THREADS: usize = 256;
const LONGEST: usize = 128 * THREADS;

impl Tensor {
    /// The running total along an axis, if a kernel suits it. Otherwise rounds of additions do.
    pub fn scanned(&self, axis: isize) -> Result<Option<Self>> {
        let axis = self.axis(axis)?;
        let suits = self.dtype == DType::F32
            && self.numel() > 0
            && self.shape()[axis] <= LONGEST
            && !self.has_gaps();
        let (Device::Cuda(gpu), true) = (Device::current(), suits) else { return Ok(None) };
        let scan = move |x: &Self, from_end: bool| {
            Device::Cuda(gpu.clone()).scope(|| {
                let (x, y) = (x.detach().contiguous()?, Self::empty(x.shape())?);
                let (length, inner) = (x.shape()[axis], x.shape()[axis + 1..].iter().product());
                let (lines, pieces) = (x.numel() / length, length.div_ceil(4).next_power_of_two());
                // Neighbouring lines lie side by side, unless this is the last axis.
                let down = pieces.min(THREADS / usize::next_power_of_two(inner).min(8));
                let across = THREADS / down;
                let [grid, block] = [[lines.div_ceil(across), 1, 1], [across, down, 1]]
                    .map(|sides| sides.map(|side| side as u32));
                let args: Args = &[&y, &x, &from_end, &lines, &length, &inner];
                gpu.launch("scan", "running_total", LaunchShape::new(grid, block), args)?;
                Ok(y)
            })
        };
        Ok(Some(
            scan(self, false)?
                .with_gradient("cumsum", &[self], move |grad, to| to.give(0, || scan(grad, true))),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::testing::on_every_launcher;

    on_every_launcher!(totals_run_forward_and_their_gradients_back);

    fn totals_run_forward_and_their_gradients_back() -> Result<()> {
        for [outer, length, inner] in [[1, 1, 1], [3, 7, 1], [2, 70, 11], [1, 1030, 1], [300, 2, 2]]
        {
            let count = outer * length * inner;
            let values = Vec::from_iter((0..count).map(|i| (i * 7 % 11) as f32));
            let x = Tensor::from_vec(&values[..], &[outer, length, inner])?.param()?;
            let y = x.scanned(1)?.unwrap();
            y.mul(&x.detach())?.sum()?.backward()?;
            let (ahead, back) = (y.to_vec()?, x.grad()?.unwrap().to_vec()?);
            for i in 0..count {
                let k = i / inner % length;
                let at = |other: usize| values[i - k * inner + other * inner];
                assert_eq!(ahead[i], (0..=k).map(at).sum::<f32>());
                assert_eq!(back[i], (k..length).map(at).sum::<f32>());
            }
        }
        Ok(())
    }
}
