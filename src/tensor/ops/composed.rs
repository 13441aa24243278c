//! Activations and norms that are a few other operations, which fuse.

use anyhow::{Result, ensure};

use crate::tensor::transformer::Norm;
use crate::tensor::{Binary, Tensor, Unary};

impl Tensor {
    pub fn elu(&self, alpha: f64) -> Result<Self> {
        self.widened(|x| {
            // The side that is not chosen must not overflow, or its gradient would be NaN.
            let below = x.unary(Unary::Clamp(f64::NEG_INFINITY, 0.0))?.exp()?;
            x.with_number(Binary::Greater, 0.0)?
                .choose(x, &below.unary(Unary::Affine(alpha, -alpha))?)
        })
    }

    pub fn log_sigmoid(&self) -> Result<Self> {
        self.widened(|x| x.neg()?.unary(Unary::Softplus)?.neg())
    }

    /// Divides by the `p`-norm along an axis, or by `eps` if that is larger.
    pub fn unit_length(&self, p: f64, axis: isize, eps: f64) -> Result<Self> {
        self.widened(|x| {
            x.div(&x.norm_along(Some(axis), true, p)?.unary(Unary::Clamp(eps, f64::INFINITY))?)
        })
    }

    /// Normalises each example's channels in `groups` groups, and then scales and shifts each channel.
    pub fn group_norm(
        &self,
        groups: usize,
        [weight, bias]: [Option<&Self>; 2],
        eps: Option<f64>,
    ) -> Result<Self> {
        let shape = self.shape();
        ensure!(
            shape.len() > 1 && self.numel() > 0,
            "group_norm needs a tensor shaped [examples, channels, ...], not {shape:?}"
        );
        let (examples, channels) = (shape[0], shape[1]);
        Norm::check_groups(groups, channels, eps)?;
        let each = [groups, channels / groups, 1];
        let by_channel = |role: &str, given: &Self| {
            let own = given.shape();
            ensure!(
                own == [channels],
                "group_norm got {channels} channels, but a {role} of shape {own:?}"
            );
            given.reshape(&each)
        };
        self.widened(|x| {
            // These axes are a view of pictures whose channels lie first, and of those where they lie last.
            let x = x.reshape(&[examples, groups, each[1], x.numel() / examples / channels])?;
            let mean = |x: &Self| x.mean_along(Some(3), true)?.mean_along(Some(2), true);
            let centred = x.sub(&mean(&x)?)?;
            let variance =
                mean(&centred.powf(2.0)?)?.unary(Unary::Affine(1.0, eps.unwrap_or(1e-5)))?;
            let mut y = centred.mul(&variance.unary(Unary::Rsqrt)?)?;
            if let Some(weight) = weight {
                y = y.mul(&by_channel("weight", weight)?)?;
            }
            if let Some(bias) = bias {
                y = y.add(&by_channel("bias", bias)?)?;
            }
            y.reshape(shape)
        })
    }
}

impl Norm {
    pub fn check_groups(groups: usize, channels: usize, eps: Option<f64>) -> Result<()> {
        ensure!(
            channels > 0 && channels.is_multiple_of(groups),
            "group_norm cannot split {channels} channels into {groups} equal groups"
        );
        let eps = eps.unwrap_or(0.0);
        ensure!(eps >= 0.0 && eps.is_finite(), "group_norm needs an `eps` of 0 or more, not {eps}");
        Ok(())
    }
}
