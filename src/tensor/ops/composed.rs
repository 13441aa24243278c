//! Activations, norms and distances that are a few other operations, which fuse.

use anyhow::{Result, ensure};

use crate::tensor::layout::broadcast_shape;
use crate::tensor::transformer::Norm;
use crate::tensor::{Binary, Reduction, Tensor, Unary};

impl Tensor {
    pub fn elu(&self, alpha: f64) -> Result<Self> {
        self.widened(|x| {
            // The side that is not chosen must not overflow, or its gradient would be NaN.
            let below = x.unary(Unary::Clamp(f64::NEG_INFINITY, 0.0))?.exp()?;
            x.with_number(Binary::Greater, 0.0)?
                .choose(x, &below.unary(Unary::Affine(alpha, -alpha))?)
        })
    }

    pub fn softplus(&self, beta: f64) -> Result<Self> {
        ensure!(beta != 0.0 && beta.is_finite(), "softplus cannot take a `beta` of {beta}");
        if beta == 1.0 {
            return self.unary(Unary::Softplus);
        }
        self.widened(|x| {
            x.with_number(Binary::Mul, beta)?.unary(Unary::Softplus)?.with_number(Binary::Div, beta)
        })
    }

    /// The first half of an axis, times the sigmoid of the second.
    pub fn glu(&self, axis: isize) -> Result<Self> {
        let (shape, half) = (self.shape(), self.shape()[self.axis(axis)?] / 2);
        ensure!(
            shape[self.axis(axis)?] == 2 * half,
            "glu cannot cut axis {axis} of shape {shape:?} into equal halves"
        );
        self.widened(|x| x.narrow(axis, 0, half)?.mul(&x.narrow(axis, half, half)?.sigmoid()?))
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

    /// The cosines of the angles between vectors that lie along an axis, after broadcasting.
    pub fn cosine_similarity(&self, other: &Self, axis: isize, eps: f64) -> Result<Self> {
        ensure!(eps >= 0.0, "cosine_similarity needs an `eps` of 0 or more, not {eps}");
        let shape = broadcast_shape("cosine_similarity", self.shape(), other.shape())?;
        let unit = |x: &Self| x.expand(&shape)?.unit_length(2.0, axis, eps);
        unit(self)?.mul(&unit(other)?)?.reduce(Reduction::Sum, Some(axis), false)
    }

    /// The `p`-norm of the difference between each row of this matrix and each row of the other.
    pub fn cdist(&self, other: &Self, p: f64) -> Result<Self> {
        /// Past so many differences a matrix product is far quicker, though it rounds more.
        const MANY: usize = 1 << 24;
        let (own, others) = (self.shape(), other.shape());
        ensure!(
            own.len() > 1 && others.len() > 1 && own.last() == others.last(),
            "cdist needs two matrices with rows of one length, but got shapes {own:?} and {others:?}"
        );
        ensure!(p >= 0.0, "cdist needs a `p` of 0 or more, not {p}");
        broadcast_shape("cdist", &own[..own.len() - 2], &others[..others.len() - 2])?;
        self.cast(Self::common_type([self, other])?)?.widened(|a| {
            let b = other.cast(a.dtype())?;
            if p != 2.0 || a.numel().saturating_mul(others[others.len() - 2]) <= MANY {
                return a.unsqueeze(-2)?.sub(&b.unsqueeze(-3)?)?.norm_along(Some(-1), false, p);
            }
            let squares = |x: &Self| x.powf(2.0)?.reduce(Reduction::Sum, Some(-1), true);
            let products = a.matmul(&b.t()?)?.affine(-2.0, 0.0)?;
            products.add(&squares(a)?)?.add(&squares(&b)?.t()?)?.relu()?.unary(Unary::AbsPow(0.5))
        })
    }

    /// The means of windows that cover the last two axes as evenly as they can, `counts` along each.
    pub fn adaptive_avg_pool2d(&self, counts: [usize; 2]) -> Result<Self> {
        const MOST: usize = 4096;
        ensure!(
            (3..=4).contains(&self.rank()) && self.numel() > 0,
            "adaptive_avg_pool2d needs pictures shaped [images, channels, height, width], not {:?}",
            self.shape()
        );
        let shrink = |x: &Self, axis: isize, count: usize| {
            ensure!((1..=MOST).contains(&count), "an output size is from 1 to {MOST}, not {count}");
            let length = x.shape()[x.axis(axis)?];
            if length.is_multiple_of(count) {
                return x.unflatten(axis, &[count as i64, -1])?.mean_along(Some(axis), false);
            }
            let means = (0..count).map(|k| {
                let (start, end) = (k * length / count, ((k + 1) * length).div_ceil(count));
                x.slice(axis, start, end, 1)?.mean_along(Some(axis), true)
            });
            Self::cat(&means.collect::<Result<Vec<_>>>()?, axis)
        };
        self.widened(|x| shrink(&shrink(x, -2, counts[0])?, -1, counts[1]))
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
