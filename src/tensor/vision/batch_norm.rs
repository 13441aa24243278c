//! Batch normalisation. Each way it fuses into two loops: one takes two sums for each channel, and
//! the other uses them.

use anyhow::{Result, ensure};

use crate::tensor::gpu::Args;
use crate::tensor::{Device, Tensor, Unary, fusion};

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
    /// `running`. So does a batch with one value a channel, which has no variance to go by.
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
        let x = self.float()?.permute(&to_last)?;
        if training && self.numel() > channels {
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
    mean: Tensor,
    /// One over the standard deviation.
    scale: Tensor,
    weight: Tensor,
    bias: Tensor,
    relu: bool,
}

/// `x` has its channels on the last axis.
fn normalize_by_batch(
    x: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    running: &RunningStatistics,
    relu: bool,
) -> Result<Tensor> {
    let (inputs, shape) = ([x, weight, bias], [x.numel() / weight.numel(), weight.numel()]);
    let x = fusion::fused(|| x.detach().reshape(&shape))?;
    let [mean, scale] = fusion::fused(|| statistics(&x, running))?;
    let batch = Batch {
        x,
        mean,
        scale,
        weight: weight.detach().float()?,
        bias: bias.detach().float()?,
        relu,
    };
    let y = fusion::as_one(&inputs, || if relu { batch.output()?.relu() } else { batch.output() })?;
    let name = if relu { "batch_norm+relu" } else { "batch_norm" };
    Ok(y.reshape(inputs[0].shape())?.with_gradient(name, &inputs, move |grad, to| {
        let dy = grad.reshape(&shape)?;
        let terms = |passed: Tensor| anyhow::Ok([passed.mul(&batch.standard()?)?, passed]);
        let [weighted, sums] = fusion::column_sums(terms(batch.passed(&dy)?)?)?;
        to.give(0, || {
            // Each input also moved the batch's mean and deviation, which gives the terms taken away.
            let mean = |sums: &Tensor| sums.affine(1.0 / shape[0] as f32, 0.0);
            let own = batch
                .passed(&dy)?
                .sub(&mean(&sums)?)?
                .sub(&batch.standard()?.mul(&mean(&weighted)?)?)?;
            own.mul(&batch.weight.mul(&batch.scale)?)?.reshape(grad.shape())
        })?;
        to.give(1, || Ok(weighted))?;
        to.give(2, || Ok(sums))
    }))
}

impl Batch {
    fn standard(&self) -> Result<Tensor> {
        self.x.sub(&self.mean)?.mul(&self.scale)
    }

    /// Before any ReLU.
    fn output(&self) -> Result<Tensor> {
        self.standard()?.mul(&self.weight)?.add(&self.bias)
    }

    /// The gradient before any ReLU, given the one after it.
    fn passed(&self, dy: &Tensor) -> Result<Tensor> {
        if self.relu { Unary::Relu.gradient(Some(&self.output()?), dy) } else { Ok(dy.clone()) }
    }
}

/// Each column's mean, and one over its standard deviation. `running` moves towards them.
fn statistics(x: &Tensor, running: &RunningStatistics) -> Result<[Tensor; 2]> {
    // The variance comes from a sum and a sum of squares. Those cancel badly when the mean is large,
    // so they are taken of the distance from the channel's first value.
    let ([rows, channels], first) = (x.dims("batch_norm", "[rows, channels]")?, x.select(0, 0)?);
    let is_at_hand = first.is_contiguous() && !x.storage.is_pending();
    let first = if is_at_hand { first } else { first.duplicate()?.computed()? };
    let terms = |distance: Tensor| anyhow::Ok([distance.powf(2.0)?, distance]);
    let [squares, sums] = fusion::column_sums(terms(x.sub(&first)?)?)?;

    let found = [Tensor::empty(&[channels])?, Tensor::empty(&[channels])?];
    let ([mean, scale], seen) = (&found, [&running.mean, &running.variance, &running.batches]);
    seen.into_iter().try_for_each(Tensor::prepare_to_change)?;
    if let Device::Cuda(gpu) = Device::current() {
        let args: Args = &[
            mean,
            scale,
            seen[0],
            seen[1],
            seen[2],
            &sums,
            &squares,
            &first,
            &MOMENTUM,
            &EPSILON,
            &rows,
            &channels,
            &gpu.fault()?,
        ];
        gpu.launch_each("vision/batch_norm", "settle", channels, args)?;
        return Ok(found);
    }
    let (first, sums, squares, count) =
        (first.values()?, sums.values()?, squares.values()?, rows as f32);
    let (mut means, mut variances) = (running.mean.values_mut()?, running.variance.values_mut()?);
    for (c, (mean, scale)) in
        mean.values_mut()?.iter_mut().zip(scale.values_mut()?.iter_mut()).enumerate()
    {
        let distance = sums[c] / count;
        let variance = (squares[c] / count - distance * distance).max(0.0);
        (*mean, *scale) = (first[c] + distance, 1.0 / (variance + EPSILON).sqrt());
        means[c] += MOMENTUM * (*mean - means[c]);
        variances[c] += MOMENTUM * (variance * count / (count - 1.0) - variances[c]);
    }
    running.batches.values_mut()?[0] += 1.0;
    Ok(found)
}
