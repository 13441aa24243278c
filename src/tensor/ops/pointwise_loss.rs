//! Losses that compare each prediction with its own target.

use anyhow::{Result, anyhow, ensure};

use crate::tensor::{Binary, DType, Demand, Tensor, Unary, fusion};

#[derive(Clone, Copy)]
pub enum Pointwise {
    Squared,
    Absolute,
    /// Half the square up to this difference, and a straight line beyond it.
    Huber(f64),
    /// Huber's, divided by that difference.
    SmoothAbsolute(f64),
    /// The cross-entropy between the sigmoid of a score and a target from 0 to 1.
    Logistic,
    /// The same of a probability.
    Probability,
    /// Kullback and Leibler's, of a probability's logarithm.
    Divergence {
        is_log_target: bool,
    },
}

impl Tensor {
    /// The mean squared difference.
    pub fn mse(&self, target: &Self) -> Result<Self> {
        self.mean_loss("mse", Pointwise::Squared, target)
    }

    /// The mean cross-entropy between `sigmoid(self)` and targets from 0 to 1.
    pub fn logistic_loss(&self, target: &Self) -> Result<Self> {
        self.mean_loss("logistic_loss", Pointwise::Logistic, target)
    }

    /// The loss of each prediction, handed to `reduce` before it is rounded to a narrow type.
    pub fn pointwise_loss(
        &self,
        name: &str,
        kind: Pointwise,
        target: &Self,
        reduce: impl FnOnce(Self) -> Result<Self>,
    ) -> Result<Self> {
        let ([x, t], dtype) = self.paired(name, target)?;
        reduce(kind.of(&x, &t)?)?.cast(dtype)
    }

    /// Predictions and targets in one shape and a type to work in, and the type of their loss.
    fn paired(&self, name: &str, target: &Self) -> Result<([Self; 2], DType)> {
        // Broadcasting here would silently compare every prediction with every target.
        ensure!(
            self.numel() == target.numel() && self.shape().first() == target.shape().first(),
            "{name} needs one target for each prediction, but got shapes {:?} and {:?}",
            self.shape(),
            target.shape()
        );
        let dtype = Self::common_type([self, target])?.with_fractions();
        let working = if dtype == DType::F64 { dtype } else { DType::F32 };
        Ok(([self.cast(working)?, target.reshape(self.shape())?.cast(working)?], dtype))
    }

    /// The two losses that `train` uses are each one step of the graph.
    fn mean_loss(&self, name: &str, kind: Pointwise, target: &Self) -> Result<Self> {
        let (inputs, dtype) = self.paired(name, target)?;
        let ([x, t], share) = (inputs.each_ref().map(Self::detach), 1.0 / self.numel() as f64);
        let loss = fusion::as_one(&inputs.each_ref(), || kind.of(&x, &t)?.mean())?;
        let loss = loss.with_gradient(name, &inputs.each_ref(), move |grad, to| {
            let scaled =
                |slope: Self, by: f64| slope.with_number(Binary::Mul, by * share)?.times(grad);
            to.give(0, || match kind {
                Pointwise::Squared => scaled(x.sub(&t)?, 2.0),
                _ => scaled(x.sigmoid()?.sub(&t)?, 1.0),
            })?;
            to.give(1, || match kind {
                Pointwise::Squared => scaled(t.sub(&x)?, 2.0),
                _ => scaled(x.clone(), -1.0),
            })
        });
        loss.cast(dtype)
    }
}

impl Pointwise {
    fn of(self, x: &Tensor, t: &Tensor) -> Result<Tensor> {
        match self {
            Self::Squared => x.sub(t)?.powf(2.0),
            Self::Absolute | Self::SmoothAbsolute(0.0) => x.sub(t)?.unary(Unary::Abs),
            Self::Huber(delta) => {
                let distance = Self::Absolute.of(x, t)?;
                let near = distance.unary(Unary::Clamp(0.0, delta))?;
                near.mul(&distance.sub(&near.affine(0.5, 0.0)?)?)
            }
            Self::SmoothAbsolute(beta) => {
                Self::Huber(beta).of(x, t)?.with_number(Binary::Div, beta)
            }
            Self::Logistic => x.unary(Unary::Softplus)?.sub(&x.mul(t)?),
            Self::Probability => binary_cross_entropy([x, t]),
            Self::Divergence { is_log_target: true } => t.exp()?.mul(&t.sub(x)?),
            Self::Divergence { is_log_target: false } => {
                // 0 × log 0 counts as 0.
                let safe = t.add(&t.with_number(Binary::Equal, 0.0)?)?;
                t.mul(&safe.log()?.sub(x)?)
            }
        }
    }
}

/// The limits are PyTorch's. They keep the loss and its slope finite at probabilities of 0 and 1.
fn binary_cross_entropy(inputs: [&Tensor; 2]) -> Result<Tensor> {
    let [p, t] = inputs.map(Tensor::detach);
    let variance = |p: &Tensor| p.mul(&p.affine(-1.0, 1.0)?);
    for (values, what) in [(&p, "probabilities"), (&t, "targets")] {
        let is_outside = variance(values)?.with_number(Binary::Less, 0.0)?;
        is_outside.check(Demand::whole(0..=0), what, move |_| {
            anyhow!(
                "binary_cross_entropy got {what} below 0 or above 1\n\
                 help: `binary_cross_entropy_with_logits` takes scores of any size, and targets from 0 to 1"
            )
        })?;
    }
    let log = |p: &Tensor| p.log()?.unary(Unary::Clamp(-100.0, 0.0));
    let (yes, no) = (log(&p)?, log(&p.affine(-1.0, 1.0)?)?);
    let loss = t.affine(1.0, -1.0)?.mul(&no)?.sub(&t.mul(&yes)?)?;
    Ok(loss.with_gradient("binary_cross_entropy", &inputs, move |grad, to| {
        to.give(0, || p.sub(&t)?.div(&variance(&p)?.unary(Unary::Clamp(1e-12, 1.0))?)?.mul(grad))?;
        to.give(1, || no.sub(&yes)?.mul(grad))
    }))
}
