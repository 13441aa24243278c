//! Layers applied one after another.

use anyhow::{Context, Result};

use super::Plain;
use crate::nn::sequence::MaxOverTime;
use crate::nn::vision::{Conv2d, Pool2d};
use crate::nn::{Layer, Model, Output, Pass, Recipe};
use crate::tensor::Tensor;
use crate::tensor::vision::Pooling;

pub struct Sequential(pub Vec<Model>);

impl Layer for Sequential {
    fn recipe(&self) -> Recipe {
        Recipe::new("sequential")
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        self.output(x, pass)?.one()
    }

    /// Only the last layer may give several tensors.
    fn output(&self, x: &Tensor, pass: &mut Pass) -> Result<Output> {
        let (mut x, mut next) = (x.clone(), 0);
        while let Some(layer) = self.0.get(next) {
            let place = || format!("in layer {next}");
            if next + 1 == self.0.len() {
                return layer.output(&x, pass).with_context(place);
            }
            let (y, fused) =
                forward_fused(layer, &self.0[next + 1..], &x, pass).with_context(place)?;
            (x, next) = (y, next + 1 + fused);
        }
        Ok(x.into())
    }

    fn children(&self) -> Vec<(String, Model)> {
        self.0.iter().enumerate().map(|(index, layer)| (index.to_string(), layer.clone())).collect()
    }
}

/// Applies `layer`, and with it the first few `following` layers where one pass over memory is
/// quicker than several. Also returns how many of those it applied.
fn forward_fused(
    layer: &Model,
    following: &[Model],
    x: &Tensor,
    pass: &mut Pass,
) -> Result<(Tensor, usize)> {
    if following.first().and_then(Model::as_layer) != Some(&Plain::Relu) {
        return Ok((layer.forward(x, pass)?, 0));
    }
    // Taking a maximum can take over the ReLU, whose gradient then needs no pass of its own.
    let after_relu = following.get(1);
    if after_relu.and_then(Model::as_layer::<MaxOverTime>).is_some() {
        return Ok((layer.forward(x, pass)?.max_over_time(pass.lengths.as_ref(), true)?, 2));
    }
    match after_relu.and_then(Model::as_layer::<Pool2d>) {
        Some(pool) if pool.pooling == Pooling::Max && layer.as_layer::<Conv2d>().is_some() => {
            Ok((pool.apply(&layer.forward(x, pass)?, Pooling::ReluMax)?, 2))
        }
        _ => Ok((layer.forward_then_relu(x, pass)?, 1)),
    }
}
