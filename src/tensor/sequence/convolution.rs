//! 1-D convolution along a sentence, with filters of several widths at once.
//!
//! The words around each word are laid side by side once, as widely as the widest filter reaches.
//! Each bank of filters is then one matrix product with the middle of those windows.

use std::cmp::Reverse;

use anyhow::{Result, ensure};

use super::padding::Arrangement;
use crate::tensor::{Device, Tensor, cpu};

const FILE: &str = "sequence/windows";

/// A bank of filters of one width.
#[derive(Clone)]
pub struct Filters {
    /// `[filters, features, width]`, as in PyTorch.
    pub weight: Tensor,
    pub bias: Tensor,
}

/// A bank as a matrix, and the columns that it reads and writes.
struct Bank {
    /// `[filters, width × features]`
    matrix: Tensor,
    first_input: usize,
    first_output: usize,
}

impl Bank {
    fn inputs(&self, windows: &Tensor) -> Result<Tensor> {
        windows.narrow(1, self.first_input, self.matrix.shape()[1])
    }

    fn outputs(&self, all: &Tensor) -> Result<Tensor> {
        all.narrow(1, self.first_output, self.matrix.shape()[0])
    }
}

impl Tensor {
    /// Centres every filter on every word, with zeros beyond both ends of the sentence, as
    /// PyTorch's `padding="same"` does. The banks' outputs lie side by side along the last axis.
    pub fn conv1d(&self, filters: &[Filters], lengths: Option<&Self>) -> Result<Self> {
        let (shape @ [sentences, steps, features], lengths) = self.measured("conv1d", lengths)?;
        let (banks, span) = arrange(filters, shape)?;
        let bias =
            Self::cat(&filters.iter().map(|bank| bank.bias.detach()).collect::<Vec<_>>(), 0)?;
        let (words, outputs) = (sentences * steps, bias.numel());

        let windows = self.detach().contiguous()?.windows(&lengths, shape, span)?;
        let y = Self::empty(&[words, outputs])?;
        for bank in &banks {
            bank.outputs(&y)?.write_product(&bank.inputs(&windows)?, &bank.matrix.t()?, false)?;
        }
        y.finish_rows(Some(&bias), false)?;

        let parameters = filters.iter().flat_map(|bank| [&bank.weight, &bank.bias]);
        let operands: Vec<&Self> = [self].into_iter().chain(parameters).collect();
        let kept_lengths = lengths.clone();
        let y = y.with_gradient("conv1d", &operands, move |grad, to| {
            for (k, bank) in banks.iter().enumerate() {
                let (grad, count) = (bank.outputs(grad)?, bank.matrix.shape()[0]);
                to.give(1 + 2 * k, || {
                    let matrix = grad.t()?.matmul(&bank.inputs(&windows)?)?;
                    matrix.view(&[count as i64, -1, features as i64])?.t()
                })?;
                to.give(2 + 2 * k, || grad.sum_to(&[count]))?;
            }
            to.give(0, || {
                // The widest bank writes every column, so nothing needs zeroing first.
                let mut widest_first: Vec<&Bank> = banks.iter().collect();
                widest_first.sort_by_key(|bank| Reverse(bank.matrix.shape()[1]));
                let all = Self::empty(windows.shape())?;
                for (k, bank) in widest_first.into_iter().enumerate() {
                    bank.inputs(&all)?.write_product(&bank.outputs(grad)?, &bank.matrix, k > 0)?;
                }
                all.windows_backward(&kept_lengths, shape, span)
            })
        });
        y.reshape(&[sentences, steps, outputs])?.copy_words(&lengths, Arrangement::default())
    }

    /// `[sentences × steps, span × features]`
    fn windows(&self, lengths: &Self, shape: [usize; 3], span: usize) -> Result<Self> {
        let [sentences, steps, width] = shape;
        let windows = Self::empty(&[sentences * steps, span * width])?;
        match Device::current() {
            Device::Cpu => {
                let (x, lengths) = (&*self.values()?, &*lengths.values()?);
                cpu::for_rows(&mut windows.values_mut()?, width, 1, |first, taps| {
                    for (row, tap) in (first..).zip(taps.chunks_mut(width)) {
                        let (sentence, step) = (row / span / steps, row / span % steps);
                        match (step + row % span).checked_sub((span - 1) / 2) {
                            Some(source) if source < lengths[sentence] as usize => {
                                tap.copy_from_slice(
                                    &x[(sentence * steps + source) * width..][..width],
                                );
                            }
                            _ => tap.fill(0.0),
                        }
                    }
                });
            }
            Device::Cuda(gpu) => {
                let count = windows.numel();
                gpu.launch_each(
                    FILE,
                    "windows",
                    count,
                    &[&windows, self, lengths, &steps, &span, &width, &count],
                )?;
            }
        }
        Ok(windows)
    }

    fn windows_backward(&self, lengths: &Self, shape: [usize; 3], span: usize) -> Result<Self> {
        let ([_, steps, width], grad_x) = (shape, Self::empty(&shape)?);
        match Device::current() {
            Device::Cpu => {
                let (windows, lengths) = (&*self.values()?, &*lengths.values()?);
                cpu::for_rows(&mut grad_x.values_mut()?, width, span, |first, words| {
                    words.fill(0.0);
                    for (row, word) in (first..).zip(words.chunks_mut(width)) {
                        let (step, length) = (row % steps, lengths[row / steps] as usize);
                        for tap in (0..span).filter(|_| step < length) {
                            let centre = (step + (span - 1) / 2).checked_sub(tap);
                            if let Some(centre) = centre.filter(|&centre| centre < length) {
                                let copy = &windows[((row - step + centre) * span + tap) * width..];
                                word.iter_mut().zip(copy).for_each(|(sum, grad)| *sum += grad);
                            }
                        }
                    }
                });
            }
            Device::Cuda(gpu) => {
                let count = grad_x.numel();
                gpu.launch_each(
                    FILE,
                    "windows_backward",
                    count,
                    &[&grad_x, self, lengths, &steps, &span, &width, &count],
                )?;
            }
        }
        Ok(grad_x)
    }
}

/// Checks the filters against the batch, and gives their banks and the widest width.
fn arrange(filters: &[Filters], batch: [usize; 3]) -> Result<(Vec<Bank>, usize)> {
    let widths = filters.iter().filter_map(|bank| bank.weight.shape().last().copied());
    let (span, features) = (widths.max().unwrap_or(0), batch[2]);
    ensure!(span > 0, "conv1d needs at least one filter");
    let (mut banks, mut first_output) = (Vec::new(), 0);
    for Filters { weight, bias } in filters {
        let [count, inputs, width] = weight.dims("conv1d", "[filters, features, width]")?;
        ensure!(
            inputs == features && width > 0 && bias.shape() == [count],
            "conv1d cannot take shape {batch:?}: its weight has shape {:?} and its bias {:?}, \
             so each word must have {inputs} features",
            weight.shape(),
            bias.shape()
        );
        let matrix = weight.detach().t()?.reshape(&[count, width * features])?;
        let first_input = ((span - 1) / 2 - (width - 1) / 2) * features;
        banks.push(Bank { matrix, first_input, first_output });
        first_output += count;
    }
    Ok((banks, span))
}
