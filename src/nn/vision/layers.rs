//! What goes around convolutions: pooling, resizing, batch norm, residual connections and augmentation.

use anyhow::{Result, ensure};

use super::{ConvOptions, Pair};
use crate::nn::model::named;
use crate::nn::{Layer, Model, Pass, Recipe};
use crate::tensor::Tensor;
use crate::tensor::vision::{Pooling, Resizing, RunningStatistics, Sliding};

pub struct Pool2d {
    pub pooling: Pooling,
    pub kernel: Pair,
    /// By default the windows lie side by side.
    pub options: ConvOptions,
}

impl Pool2d {
    pub fn apply(&self, x: &Tensor, pooling: Pooling) -> Result<Tensor> {
        let kernel = self.kernel.both();
        x.pool2d(pooling, kernel, self.options.sliding(kernel))
    }
}

impl Layer for Pool2d {
    fn recipe(&self) -> Recipe {
        let kind = if self.pooling == Pooling::Average { "avg_pool2d" } else { "max_pool2d" };
        self.options.added_to(Recipe::new(kind).with(self.kernel))
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        self.apply(x, self.pooling)
    }
}

/// Pools each channel over the whole picture, which leaves `[images, channels]`.
pub struct GlobalPool(pub Pooling);

impl Layer for GlobalPool {
    fn recipe(&self) -> Recipe {
        Recipe::new(if self.0 == Pooling::Average { "global_avg_pool" } else { "global_max_pool" })
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        let [images, channels, height, width] =
            x.dims("global pooling", "[images, channels, height, width]")?;
        if self.0 == Pooling::Average && x.numel() > 0 {
            let pixels = x.permute(&[0, 2, 3, 1])?.reshape(&[images, height * width, channels])?;
            return pixels.float()?.mean_along(Some(1), false);
        }
        x.pool2d(self.0, [height, width], Sliding { stride: [1, 1], padding: [0, 0] })?
            .flatten(1, -1)
    }
}

pub struct Upsample(pub Resizing);

impl Layer for Upsample {
    fn recipe(&self) -> Recipe {
        Recipe::new("upsample").with(&self.0)
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        x.interpolate(&self.0)
    }
}

pub struct BatchNorm {
    weight: Tensor,
    bias: Tensor,
    running: RunningStatistics,
}

impl BatchNorm {
    pub fn new(channels: usize) -> Result<Self> {
        ensure!(channels > 0, "batch_norm needs at least one channel");
        let (weight, bias) =
            (Tensor::ones(&[channels])?.param()?, Tensor::zeros(&[channels])?.param()?);
        Ok(Self { weight, bias, running: RunningStatistics::new(channels)? })
    }

    /// A frozen layer keeps its running figures too, so that a reused network does not drift.
    fn apply(&self, x: &Tensor, pass: &Pass, relu: bool) -> Result<Tensor> {
        x.batch_norm(
            &self.weight,
            &self.bias,
            &self.running,
            pass.training && self.weight.requires_grad(),
            relu,
        )
    }
}

impl Layer for BatchNorm {
    fn recipe(&self) -> Recipe {
        Recipe::new("batch_norm").with(self.weight.numel())
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        self.apply(x, pass, false)
    }

    fn forward_then_relu(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        self.apply(x, pass, true)
    }

    fn tensors(&self) -> Vec<(String, Tensor)> {
        let RunningStatistics { mean, variance, batches } = &self.running;
        let names = ["weight", "bias", "running_mean", "running_var", "num_batches_tracked"];
        named(&names, [&self.weight, &self.bias, mean, variance, batches])
    }
}

/// Averages pictures of any size down to this one.
pub struct AdaptivePool(pub Pair);

impl Layer for AdaptivePool {
    fn recipe(&self) -> Recipe {
        Recipe::new("adaptive_avg_pool2d").with(self.0)
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        x.adaptive_avg_pool2d(self.0.both())
    }
}

/// `x + body(x)`, or `shortcut(x) + body(x)` where the body changes the shape.
pub struct Residual {
    pub body: Model,
    pub shortcut: Option<Model>,
}

impl Layer for Residual {
    fn recipe(&self) -> Recipe {
        Recipe::new("residual")
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        let change = self.body.forward(x, pass)?;
        let kept = self
            .shortcut
            .as_ref()
            .map_or_else(|| Ok(x.clone()), |shortcut| shortcut.forward(x, pass))?;
        ensure!(
            change.shape() == kept.shape(),
            "residual cannot add its layers' output, of shape {:?}, to shape {:?}\n\
             help: keep the shape (3×3 convolutions need padding=1), or give a shortcut that matches it",
            change.shape(),
            kept.shape()
        );
        change.add(&kept)
    }

    fn children(&self) -> Vec<(String, Model)> {
        let shortcut = self.shortcut.clone().map(|shortcut| ("shortcut".to_owned(), shortcut));
        [("body".to_owned(), self.body.clone())].into_iter().chain(shortcut).collect()
    }
}

/// Shifts and flips pictures at random, in training.
pub struct Augment {
    pub shift: usize,
    pub flip: bool,
}

impl Layer for Augment {
    fn recipe(&self) -> Recipe {
        Recipe::new("augment").with(self.shift).with(self.flip)
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        if pass.training { x.augment(self.flip, self.shift) } else { Ok(x.clone()) }
    }
}
