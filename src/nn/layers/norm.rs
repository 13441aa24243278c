//! The layers `layer_norm`, `rms_norm` and `group_norm`.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::nn::slot::{Slot, weight_and_bias};
use crate::nn::{Layer, Pass, Recipe};
use crate::tensor::Tensor;
use crate::tensor::transformer::Norm;

/// The settings that have a default, under PyTorch's names.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct NormOptions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elementwise_affine: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bias: Option<bool>,
}

pub struct Normalise {
    norm: Norm,
    shape: Vec<usize>,
    options: NormOptions,
    weight: Option<Slot>,
    bias: Option<Slot>,
}

impl Normalise {
    pub fn new(norm: Norm, shape: Vec<usize>, options: NormOptions) -> Result<Self> {
        norm.check(&shape, options.eps)?;
        let learns = options.elementwise_affine.unwrap_or(true);
        let shifts = learns && norm == Norm::Layer && options.bias.unwrap_or(true);
        let weight = learns.then(|| Slot::new(Tensor::ones(&shape)?)).transpose()?;
        let bias = shifts.then(|| Slot::new(Tensor::zeros(&shape)?)).transpose()?;
        Ok(Self { norm, shape, options, weight, bias })
    }
}

impl Layer for Normalise {
    fn recipe(&self) -> Recipe {
        Recipe::new(self.norm.name()).with(&self.shape).with(self.options)
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        let [weight, bias] = [&self.weight, &self.bias].map(|slot| slot.as_ref().map(Slot::get));
        let parameters = [weight.as_ref(), bias.as_ref()];
        pass.without_padding(x)?.normalised(self.norm, &self.shape, parameters, self.options.eps)
    }

    fn slots(&self) -> Vec<(&'static str, &Slot)> {
        let slots = |weight| weight_and_bias(weight, self.bias.as_ref());
        self.weight.as_ref().map(slots).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct GroupOptions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affine: Option<bool>,
}

pub struct GroupNorm {
    groups: usize,
    channels: usize,
    options: GroupOptions,
    /// The weight and the bias.
    learned: Option<[Slot; 2]>,
}

impl GroupNorm {
    pub fn new(groups: usize, channels: usize, options: GroupOptions) -> Result<Self> {
        Norm::check_groups(groups, channels, options.eps)?;
        let slot = |start| Slot::new(Tensor::full(&[channels], start)?);
        let learned =
            if options.affine.unwrap_or(true) { Some([slot(1.0)?, slot(0.0)?]) } else { None };
        Ok(Self { groups, channels, options, learned })
    }
}

impl Layer for GroupNorm {
    fn recipe(&self) -> Recipe {
        Recipe::new("group_norm").with(self.groups).with(self.channels).with(self.options)
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        let (channels, shape) = (self.channels, x.shape());
        ensure!(
            shape.get(1) == Some(&channels),
            "this group_norm needs {channels} channels along axis 1, but got shape {shape:?}"
        );
        let [weight, bias] = [0, 1].map(|k| self.learned.as_ref().map(|slots| slots[k].get()));
        x.group_norm(self.groups, [weight.as_ref(), bias.as_ref()], self.options.eps)
    }

    fn slots(&self) -> Vec<(&'static str, &Slot)> {
        ["weight", "bias"].into_iter().zip(self.learned.iter().flatten()).collect()
    }
}
