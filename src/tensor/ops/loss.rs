//! Losses. Each works out its gradient in the same pass as its value, since a loss is nearly always
//! differentiated and the gradient needs the same numbers.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::softmax::{block_a_row, powers};
use super::unary::softplus;
use crate::cuda::LaunchShape;
use crate::tensor::cpu::{self, math};
use crate::tensor::{Binary, Device, Tensor};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CrossEntropy {
    /// Rows with this label count for nothing, whatever their scores hold.
    pub ignore: Option<usize>,
    /// The share of each target that is spread evenly over all the classes.
    pub smoothing: f32,
}

/// In the order of `Loss` in `pointwise_loss.cu`.
#[derive(Clone, Copy, PartialEq)]
enum Pointwise {
    Squared,
    Logistic,
}

impl Tensor {
    /// The mean squared difference.
    pub fn mse(&self, target: &Self) -> Result<Self> {
        self.pointwise_loss("mse", Pointwise::Squared, target)
    }

    /// The mean cross-entropy between `sigmoid(self)` and targets from 0 to 1.
    pub fn logistic_loss(&self, target: &Self) -> Result<Self> {
        self.pointwise_loss("logistic_loss", Pointwise::Logistic, target)
    }

    fn pointwise_loss(&self, name: &str, kind: Pointwise, target: &Self) -> Result<Self> {
        // Broadcasting here would silently compare every prediction with every target.
        ensure!(
            self.numel() == target.numel() && self.shape().first() == target.shape().first(),
            "{name} needs one target for each prediction, but got shapes {:?} and {:?}",
            self.shape(),
            target.shape()
        );
        let target = &target.reshape(self.shape())?;
        let (x, count) = (self.dense()?, self.numel());
        let (t, slope, loss) =
            (target.laid_out_like(&x)?, Self::empty_like(&x)?, Self::empty(&[])?);
        let scale = 1.0 / count as f32;
        match Device::current() {
            Device::Cpu => {
                let (x, t, mut out) = (x.values()?, t.values()?, slope.values_mut()?);
                let squared = kind == Pointwise::Squared;
                if squared {
                    cpu::map(&mut out, [&x, &t], |[x, t]| (x - t) * (x - t));
                } else {
                    cpu::map(&mut out, [&x, &t], |[x, t]| softplus(x) - x * t);
                }
                loss.values_mut()?[0] = math::sum(&out) * scale;
                cpu::map(&mut out, [&x, &t], |[x, t]| {
                    scale * if squared { 2.0 * (x - t) } else { math::sigmoid(x) - t }
                });
            }
            Device::Cuda(gpu) => {
                let blocks = count.div_ceil(512).clamp(1, 1024);
                let (parts, launch) =
                    (Self::empty(&[blocks])?, LaunchShape::covering(blocks * 256, 256));
                gpu.launch(
                    "pointwise_loss",
                    "pointwise_loss",
                    launch,
                    &[&loss, &slope, &parts, &gpu.ticket()?, &x, &t, &(kind as u32), &count],
                )?;
            }
        }
        Ok(loss.with_gradient(name, &[self, target], move |grad, to| {
            to.give(0, || slope.times(grad))?;
            let opposite = if kind == Pointwise::Squared { (&slope, -1.0) } else { (&x, -scale) };
            to.give(1, || opposite.0.affine(opposite.1, 0.0)?.times(grad))
        }))
    }

    /// The mean of `-log_softmax(self)[label]`. The last axis holds the classes' scores.
    pub fn cross_entropy(&self, labels: &Self, options: CrossEntropy) -> Result<Self> {
        let classes = self.shape().last().copied().unwrap_or(0);
        ensure!(
            self.numel() > 0 && self.numel() == labels.numel() * classes,
            "cross_entropy needs a row of scores for each label, but got shapes {:?} and {:?}",
            self.shape(),
            labels.shape()
        );
        let CrossEntropy { ignore, smoothing } = options;
        ensure!((0.0..=1.0).contains(&smoothing), "label_smoothing must be from 0 to 1");
        let (x, labels) = (self.detach().contiguous()?, labels.detach().contiguous()?);
        labels.check_indices(classes, ignore, "cross_entropy got label", "classes")?;
        let (slope, loss) = (Self::empty(x.shape())?, Self::empty(&[])?);
        match Device::current() {
            Device::Cpu => {
                let (x, labels) = (x.values()?, labels.values()?);
                loss.values_mut()?[0] =
                    cross_entropy(&mut slope.values_mut()?, &x, &labels, options);
            }
            Device::Cuda(gpu) => {
                let (rows, ignored) = (labels.numel(), ignore.map_or(f32::NAN, |id| id as f32));
                let count = || labels.binary(Binary::NotEqual, &Self::scalar(ignored)?)?.sum();
                let (counted, parts) =
                    (ignore.map(|_| count()).transpose()?, Self::empty(&[rows])?);
                gpu.launch(
                    "cross_entropy",
                    "cross_entropy",
                    block_a_row(rows, classes),
                    &[
                        &loss,
                        &slope,
                        &parts,
                        &gpu.ticket()?,
                        &x,
                        &labels,
                        &counted,
                        &ignored,
                        &smoothing,
                        &classes,
                    ],
                )?;
            }
        }
        Ok(loss.with_gradient("cross_entropy", &[self], move |grad, to| {
            to.give(0, || slope.times(grad))
        }))
    }

    fn times(&self, grad: &Self) -> Result<Self> {
        if grad.is_unit() { Ok(self.clone()) } else { self.mul(grad) }
    }
}

/// Returns the loss, and writes its gradient: `(softmax(x) - target) / rows counted`.
fn cross_entropy(slope: &mut [f32], x: &[f32], labels: &[f32], options: CrossEntropy) -> f32 {
    let (classes, smoothing) = (x.len() / labels.len(), options.smoothing);
    let counts = |label: f32| options.ignore != Some(label as usize);
    let scale = 1.0 / labels.iter().filter(|&&label| counts(label)).count().max(1) as f32;
    let spread = smoothing / classes as f32;
    let rows = slope.par_chunks_mut(classes).zip(x.par_chunks(classes)).zip(labels);
    let losses =
        rows.with_min_len(cpu::share(labels.len(), classes * 4)).map(|((slope, x), &label)| {
            if !counts(label) {
                slope.fill(0.0);
                return 0.0;
            }
            cpu::vectorised(
                #[inline(always)]
                || {
                    let (label, (max, sum)) = (label as usize, powers(slope, x));
                    let share = 1.0 / sum;
                    for slope in slope.iter_mut() {
                        *slope = math::flush((math::flush(*slope) * share - spread) * scale);
                    }
                    slope[label] -= (1.0 - smoothing) * scale;
                    let all = if smoothing > 0.0 { spread * math::sum(x) } else { 0.0 };
                    sum.ln() + (max - (1.0 - smoothing) * x[label] - all)
                },
            )
        });
    math::sum(&losses.collect::<Vec<f32>>()) * scale
}
