//! Layers that treat each value alone, or only rearrange them.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::nn::slot::Slot;
use crate::nn::{Layer, Pass, Recipe};
use crate::tensor::transformer::Gelu;
use crate::tensor::{Tensor, Unary};

/// A layer with nothing to learn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plain {
    Relu,
    LeakyRelu(f32),
    Sigmoid,
    Tanh,
    Gelu(Gelu),
    Silu,
    /// How far below zero it levels off.
    Elu(f32),
    /// How sharply it bends.
    Softplus(f32),
    LogSigmoid,
    /// Along this axis, as are the next two.
    Softmax(isize),
    LogSoftmax(isize),
    Glu(isize),
    /// Makes each example one row.
    Flatten,
    /// Merges the axes from one to another.
    FlattenAxes(isize, isize),
    /// The probability of dropping a value, in training.
    Dropout(f32),
    /// The standard deviation of normal noise that is added in training.
    Noise(f32),
    /// Adds this times the mean size of the values to the loss, which drives most of them to zero.
    Sparsity(f32),
}

impl Layer for Plain {
    fn recipe(&self) -> Recipe {
        match *self {
            Self::Relu => Recipe::new("relu"),
            Self::LeakyRelu(slope) => Recipe::new("leaky_relu").with(slope),
            Self::Sigmoid => Recipe::new("sigmoid"),
            Self::Tanh => Recipe::new("tanh"),
            Self::Gelu(Gelu::Exact) => Recipe::new("gelu"),
            Self::Gelu(Gelu::Tanh) => Recipe::new("gelu").with(json!({"approximate": "tanh"})),
            Self::Silu => Recipe::new("silu"),
            Self::Elu(alpha) => Recipe::new("elu").with(alpha),
            Self::Softplus(1.0) => Recipe::new("softplus"),
            Self::Softplus(beta) => Recipe::new("softplus").with(beta),
            Self::LogSigmoid => Recipe::new("logsigmoid"),
            Self::Softmax(-1) => Recipe::new("softmax"),
            Self::Softmax(axis) => Recipe::new("softmax").with(axis),
            Self::LogSoftmax(axis) => Recipe::new("log_softmax").with(axis),
            Self::Glu(axis) => Recipe::new("glu").with(axis),
            Self::Flatten => Recipe::new("flatten"),
            Self::FlattenAxes(start, end) => Recipe::new("flatten").with(start).with(end),
            Self::Dropout(p) => Recipe::new("dropout").with(p),
            Self::Noise(deviation) => Recipe::new("noise").with(deviation),
            Self::Sparsity(weight) => Recipe::new("sparsity").with(weight),
        }
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        match *self {
            Self::Relu => x.relu(),
            Self::LeakyRelu(slope) => x.unary(Unary::LeakyRelu(slope.into())),
            Self::Sigmoid => x.sigmoid().inspect(|y| pass.note_squash(x, y)),
            Self::Tanh => x.tanh(),
            Self::Gelu(form) => x.gelu(form),
            Self::Silu => x.silu(),
            Self::Elu(alpha) => x.elu(alpha.into()),
            Self::Softplus(beta) => x.softplus(beta.into()),
            Self::LogSigmoid => x.log_sigmoid(),
            Self::Softmax(axis) if x.axis(axis)? + 1 < x.rank() => x.softmax(axis),
            Self::Softmax(axis) => x.softmax(axis).inspect(|y| pass.note_squash(x, y)),
            Self::LogSoftmax(axis) => x.log_softmax(axis),
            Self::Glu(axis) => x.glu(axis),
            Self::FlattenAxes(start, end) => x.flatten(start, end),
            Self::Flatten if x.rank() > 1 => x.flatten(1, -1),
            Self::Dropout(p) if pass.training => x.dropout(p),
            Self::Noise(deviation) if pass.training => {
                x.add(&Tensor::randn(x.shape())?.affine(deviation, 0.0)?)
            }
            Self::Sparsity(weight) if pass.training => {
                pass.penalties.push(x.unary(Unary::Abs)?.mean()?.affine(weight, 0.0)?);
                Ok(x.clone())
            }
            Self::Flatten | Self::Dropout(_) | Self::Noise(_) | Self::Sparsity(_) => Ok(x.clone()),
        }
    }
}

/// Splits one axis into several.
pub struct Unflatten {
    pub axis: isize,
    pub sizes: Vec<i64>,
}

impl Layer for Unflatten {
    fn recipe(&self) -> Recipe {
        Recipe::new("unflatten").with(self.axis).with(&self.sizes)
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        x.unflatten(self.axis, &self.sizes)
    }
}

/// A ReLU that learns its slope below zero: one for all, or one for each position along axis 1.
pub struct Prelu(Slot);

impl Prelu {
    pub const USUAL_START: f32 = 0.25;

    pub fn new(slopes: usize, start: f32) -> Result<Self> {
        ensure!(slopes > 0, "prelu needs at least one slope");
        Ok(Self(Slot::new(Tensor::full(&[slopes], start)?)?))
    }
}

impl Layer for Prelu {
    fn recipe(&self) -> Recipe {
        Recipe::new("prelu").with(self.0.get().numel())
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        let mut shape = vec![1; x.rank().saturating_sub(1).max(1)];
        shape[0] = self.0.get().numel();
        let positive = x.relu()?;
        positive.add(&x.sub(&positive)?.mul(&self.0.get().reshape(&shape)?)?)
    }

    fn slots(&self) -> Vec<(&'static str, &Slot)> {
        vec![("weight", &self.0)]
    }
}
