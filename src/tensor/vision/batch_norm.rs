//! Batch normalisation. `batch_norm.cu` has the same steps under the same names.

use anyhow::{Result, ensure};

use super::columns::{launch_shape, partial_sums, sum_rows};
use crate::tensor::{Device, Tensor, cpu};

const FILE: &str = "vision/batch_norm";

/// PyTorch's defaults.
const MOMENTUM: f32 = 0.1;
const EPSILON: f32 = 1e-5;

/// What training has seen of each channel, for use when there is no batch to go by.
#[derive(Clone)]
pub struct RunningStatistics {
    pub mean: Tensor,
    pub variance: Tensor,
    /// How many batches have been seen.
    pub batches: Tensor,
}

impl RunningStatistics {
    pub fn new(channels: usize) -> Result<Self> {
        let (mean, variance) = (Tensor::zeros(&[channels])?, Tensor::ones(&[channels])?);
        Ok(Self { mean, variance, batches: Tensor::scalar(0.0)? })
    }
}

impl Tensor {
    /// Brings each channel (axis 1) to mean 0 and variance 1, scales and shifts it, and applies
    /// ReLU if asked. While `training` it goes by the batch and updates `running`; otherwise by
    /// `running`.
    pub fn batch_norm(
        &self,
        weight: &Self,
        bias: &Self,
        running: &RunningStatistics,
        training: bool,
        relu: bool,
    ) -> Result<Self> {
        let (channels, rank) = (running.mean.numel(), self.rank());
        ensure!(
            self.shape().get(1) == Some(&channels) && self.numel() > 0,
            "batch_norm({channels}) cannot take shape {:?}: axis 1 must have {channels} channels",
            self.shape()
        );
        ensure!(
            weight.shape() == [channels] && bias.shape() == [channels],
            "batch_norm needs a weight and a bias of shape [{channels}]"
        );
        let to_last: Vec<usize> = [0].into_iter().chain(2..rank).chain([1]).collect();
        let back: Vec<usize> = [0, rank - 1].into_iter().chain(1..rank - 1).collect();
        let x = self.permute(&to_last)?;
        if training {
            return normalize_by_batch(&x, weight, bias, running, relu)?.permute(&back);
        }
        let scale = weight.div(&running.variance.affine(1.0, EPSILON)?.sqrt()?)?;
        let y = x.mul(&scale)?.add(&bias.sub(&running.mean.mul(&scale)?)?)?;
        (if relu { y.relu()? } else { y }).permute(&back)
    }
}

/// One batch, as a matrix with a column for each channel.
struct Batch {
    x: Tensor,
    /// The channels' means, and then one over their standard deviations.
    statistics: Tensor,
    weight: Tensor,
    bias: Tensor,
    relu: bool,
    rows: usize,
    channels: usize,
}

/// `x` has its channels on the last axis.
fn normalize_by_batch(
    x: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    running: &RunningStatistics,
    relu: bool,
) -> Result<Tensor> {
    let (channels, rows) = (weight.numel(), x.numel() / weight.numel());
    ensure!(
        rows > 1,
        "batch_norm cannot train on one value a channel, which has no variance\n\
         help: choose a batch size that does not leave a last batch of one example"
    );
    let plain = |tensor: &Tensor| tensor.detach().contiguous();
    let statistics = Tensor::empty(&[2, channels])?;
    let batch = Batch {
        x: plain(x)?,
        statistics,
        weight: plain(weight)?,
        bias: plain(bias)?,
        relu,
        rows,
        channels,
    };
    batch.settle(&batch.moments()?, running)?;
    let name = if relu { "batch_norm+relu" } else { "batch_norm" };
    Ok(batch.normalize()?.with_gradient(name, &[x, weight, bias], move |grad, to| {
        let dy = grad.contiguous()?;
        let sums = batch.gradient_sums(&dy)?;
        to.give(1, || sums.narrow(0, channels, channels)?.duplicate())?;
        to.give(2, || sums.narrow(0, 0, channels)?.duplicate())?;
        to.give(0, || batch.input_gradient(&sums, &dy))
    }))
}

impl Batch {
    /// The sums of each channel's distance from its first value, and then of that squared.
    fn moments(&self) -> Result<Tensor> {
        let &Self { rows, channels, .. } = self;
        let parts = match Device::current() {
            Device::Cpu => {
                let x = &*self.x.values()?;
                partial_sums(
                    rows,
                    2 * channels,
                    #[inline(always)]
                    |row, sums| {
                        let (sums, squares) = sums.split_at_mut(channels);
                        let values = x[row * channels..].iter().zip(x);
                        for ((sum, square), (value, first)) in
                            sums.iter_mut().zip(squares).zip(values)
                        {
                            *sum += value - first;
                            *square += (value - first) * (value - first);
                        }
                    },
                )?
            }
            Device::Cuda(gpu) => {
                let shape = launch_shape(rows, channels);
                let parts = Tensor::empty(&[shape.grid[1] as usize, 2 * channels])?;
                gpu.launch(FILE, "moments", shape, &[&parts, &self.x, &rows, &channels])?;
                parts
            }
        };
        sum_rows(&parts, 2 * channels)
    }

    fn settle(&self, sums: &Tensor, running: &RunningStatistics) -> Result<()> {
        let Self { x, statistics, rows, channels, .. } = self;
        let RunningStatistics { mean, variance, batches } = running;
        if let Device::Cuda(gpu) = Device::current() {
            return gpu.launch_each(
                FILE,
                "settle",
                *channels,
                &[
                    statistics, mean, variance, batches, sums, x, &MOMENTUM, &EPSILON, rows,
                    channels,
                ],
            );
        }
        let (x, sums, count) = (x.values()?, sums.values()?, *rows as f32);
        let (mut statistics, mut means, mut variances) =
            (statistics.values_mut()?, mean.values_mut()?, variance.values_mut()?);
        for c in 0..*channels {
            let distance = sums[c] / count;
            let (mean, variance) =
                (x[c] + distance, (sums[channels + c] / count - distance * distance).max(0.0));
            (statistics[c], statistics[channels + c]) = (mean, 1.0 / (variance + EPSILON).sqrt());
            means[c] += MOMENTUM * (mean - means[c]);
            variances[c] += MOMENTUM * (variance * count / (count - 1.0) - variances[c]);
        }
        batches.values_mut()?[0] += 1.0;
        Ok(())
    }

    fn normalize(&self) -> Result<Tensor> {
        let Self { x, statistics, weight, bias, relu, rows, channels } = self;
        let y = Tensor::empty(x.shape())?;
        match Device::current() {
            Device::Cpu => {
                let (x, all, width) = (&*x.values()?, self.on_host()?, *channels);
                cpu::for_rows(
                    &mut y.values_mut()?,
                    width,
                    2,
                    #[inline(always)]
                    |first, y| {
                        for (y, x) in
                            y.chunks_exact_mut(width).zip(x[first * width..].chunks_exact(width))
                        {
                            for ((y, &x), channel) in y.iter_mut().zip(x).zip(all.iter()) {
                                let value = channel.output(x);
                                *y = if value < channel.floor { channel.floor } else { value };
                            }
                        }
                    },
                );
            }
            Device::Cuda(gpu) => {
                gpu.launch(
                    FILE,
                    "normalize",
                    launch_shape(*rows, *channels),
                    &[&y, x, statistics, weight, bias, relu, rows, channels],
                )?;
            }
        }
        Ok(y)
    }

    /// The gradient of the bias, and then that of the weight.
    fn gradient_sums(&self, dy: &Tensor) -> Result<Tensor> {
        let Self { x, statistics, weight, bias, relu, rows, channels } = self;
        let parts = match Device::current() {
            Device::Cpu => {
                let (x, dy, all, width) =
                    (&*x.values()?, &*dy.values()?, self.on_host()?, *channels);
                partial_sums(
                    *rows,
                    2 * width,
                    #[inline(always)]
                    |row, sums| {
                        let (sums, weighted) = sums.split_at_mut(width);
                        let values =
                            x[row * width..].iter().zip(&dy[row * width..]).zip(all.iter());
                        for ((sum, weighted), ((&x, &dy), channel)) in
                            sums.iter_mut().zip(weighted).zip(values)
                        {
                            let gradient = channel.passed(x, dy);
                            *sum += gradient;
                            *weighted += gradient * channel.standard(x);
                        }
                    },
                )?
            }
            Device::Cuda(gpu) => {
                let shape = launch_shape(*rows, *channels);
                let parts = Tensor::empty(&[shape.grid[1] as usize, 2 * channels])?;
                gpu.launch(
                    FILE,
                    "gradient_sums",
                    shape,
                    &[&parts, dy, x, statistics, weight, bias, relu, rows, channels],
                )?;
                parts
            }
        };
        sum_rows(&parts, 2 * channels)
    }

    fn input_gradient(&self, sums: &Tensor, dy: &Tensor) -> Result<Tensor> {
        let Self { x, statistics, weight, bias, relu, rows, channels } = self;
        let dx = Tensor::empty(x.shape())?;
        match Device::current() {
            Device::Cpu => {
                let (x, dy, all, width) =
                    (&*x.values()?, &*dy.values()?, self.on_host()?, *channels);
                let means: Vec<f32> = sums.values()?.iter().map(|sum| sum / *rows as f32).collect();
                cpu::for_rows(
                    &mut dx.values_mut()?,
                    width,
                    4,
                    #[inline(always)]
                    |first, dx| {
                        for (row, dx) in (first..).zip(dx.chunks_exact_mut(width)) {
                            let values =
                                x[row * width..].iter().zip(&dy[row * width..]).zip(all.iter());
                            let shared = means.iter().zip(&means[width..]);
                            for ((dx, ((&x, &dy), channel)), (through_mean, through_deviation)) in
                                dx.iter_mut().zip(values).zip(shared)
                            {
                                let own = channel.passed(x, dy)
                                    - through_mean
                                    - channel.standard(x) * through_deviation;
                                *dx = channel.weight * channel.inverse_deviation * own;
                            }
                        }
                    },
                );
            }
            Device::Cuda(gpu) => {
                let shape = launch_shape(*rows, *channels);
                gpu.launch(
                    FILE,
                    "input_gradient",
                    shape,
                    &[&dx, sums, dy, x, statistics, weight, bias, relu, rows, channels],
                )?;
            }
        }
        Ok(dx)
    }

    fn on_host(&self) -> Result<Channels> {
        let (mut means, floor) =
            (self.statistics.values()?.to_vec(), if self.relu { 0.0 } else { f32::NEG_INFINITY });
        let inverse_deviations = means.split_off(self.channels);
        let (weights, biases) = (self.weight.values()?.to_vec(), self.bias.values()?.to_vec());
        Ok(Channels { means, inverse_deviations, weights, biases, floor })
    }
}

/// An array for each field, so that a loop over channels can use vector instructions.
struct Channels {
    means: Vec<f32>,
    inverse_deviations: Vec<f32>,
    weights: Vec<f32>,
    biases: Vec<f32>,
    floor: f32,
}

impl Channels {
    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = Channel> {
        let (statistics, floor) = (self.means.iter().zip(&self.inverse_deviations), self.floor);
        statistics.zip(self.weights.iter().zip(&self.biases)).map(
            move |((&mean, &inverse_deviation), (&weight, &bias))| Channel {
                mean,
                inverse_deviation,
                weight,
                bias,
                floor,
            },
        )
    }
}

#[derive(Clone, Copy)]
struct Channel {
    mean: f32,
    inverse_deviation: f32,
    weight: f32,
    bias: f32,
    /// Zero with ReLU, and minus infinity without.
    floor: f32,
}

impl Channel {
    #[inline(always)]
    fn standard(self, x: f32) -> f32 {
        (x - self.mean) * self.inverse_deviation
    }

    #[inline(always)]
    fn output(self, x: f32) -> f32 {
        self.standard(x) * self.weight + self.bias
    }

    /// The gradient before ReLU, given the one after it.
    #[inline(always)]
    fn passed(self, x: f32, dy: f32) -> f32 {
        if self.output(x) <= self.floor { 0.0 } else { dy }
    }
}
