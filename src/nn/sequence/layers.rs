//! What follows the convolution in a text CNN: max over time, and the highway.

use anyhow::{Result, ensure};

use crate::nn::model::named;
use crate::nn::{Init, Layer, Pass, Recipe};
use crate::tensor::Tensor;

pub struct MaxOverTime;

impl Layer for MaxOverTime {
    fn recipe(&self) -> Recipe {
        Recipe::new("max_over_time")
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        x.max_over_time(pass.lengths.as_ref(), false)
    }
}

/// `gate × relu(transform(x)) + (1 − gate) × x`, where the gate is learned from `x` too.
pub struct Highway {
    transform: [Tensor; 2],
    gate: [Tensor; 2],
}

impl Highway {
    /// A gate that starts mostly shut lets the layer begin as little more than a copy.
    const GATE_BIAS: f32 = -2.0;

    pub fn new(features: usize) -> Result<Self> {
        ensure!(features > 0, "highway needs at least one feature");
        let weight = || Init::Uniform.weight(&[features, features])?.param();
        Ok(Self {
            transform: [weight()?, Init::Uniform.bias(features, features)?.param()?],
            gate: [weight()?, Tensor::full(&[features], Self::GATE_BIAS)?.param()?],
        })
    }
}

impl Layer for Highway {
    fn recipe(&self) -> Recipe {
        Recipe::new("highway").with(self.gate[1].numel())
    }

    /// Takes a vector for each sentence, or one for each word.
    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        let (features, shape) = (self.gate[1].numel(), x.shape());
        ensure!(
            shape.last() == Some(&features),
            "highway({features}) cannot take shape {shape:?}: the last axis must have {features} values"
        );
        let x = pass.without_padding(x)?;
        let changed = x.linear(&self.transform[0], Some(&self.transform[1]), true)?;
        let gate = x.linear(&self.gate[0], Some(&self.gate[1]), false)?.sigmoid()?;
        pass.without_padding(&x.add(&gate.mul(&changed.sub(&x)?)?)?)
    }

    fn tensors(&self) -> Vec<(String, Tensor)> {
        let names = ["transform.weight", "transform.bias", "gate.weight", "gate.bias"];
        named(&names, self.transform.iter().chain(&self.gate))
    }
}
