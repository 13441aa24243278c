//! Layers applied one after another.

use anyhow::{Context, Result};

use crate::nn::{Layer, Model, Pass, Recipe};
use crate::tensor::Tensor;

pub struct Sequential(pub Vec<Model>);

impl Layer for Sequential {
    fn recipe(&self) -> Recipe {
        Recipe::new("sequential")
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        let (mut x, mut next) = (x.clone(), 0);
        while let Some(layer) = self.0.get(next) {
            let (y, fused) = (layer.forward_fused(&x, &self.0[next + 1..], pass))
                .with_context(|| format!("in layer {next}"))?;
            (x, next) = (y, next + 1 + fused);
        }
        Ok(x)
    }

    fn children(&self) -> Vec<(String, Model)> {
        self.0.iter().enumerate().map(|(index, layer)| (index.to_string(), layer.clone())).collect()
    }
}
