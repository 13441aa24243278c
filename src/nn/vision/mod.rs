//! Layers for pictures.

mod conv;
mod layers;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use conv::{Conv2d, ConvOptions};
pub use layers::{AdaptivePool, Augment, BatchNorm, GlobalPool, Pool2d, Residual, Upsample};

use super::{Model, Recipe};
use crate::tensor::vision::Pooling;

/// A size down and across, written as one number when the two are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Pair {
    Same(usize),
    Each([usize; 2]),
}

impl Pair {
    pub fn both(self) -> [usize; 2] {
        match self {
            Self::Same(size) => [size; 2],
            Self::Each(sizes) => sizes,
        }
    }
}

/// Makes the layer that a saved recipe describes, if it is one of these.
pub fn rebuild(recipe: &Recipe, parts: &[Model]) -> Result<Option<Model>> {
    let pool = |pooling| -> Result<Model> {
        let options = recipe.setting::<Option<_>>(1)?.unwrap_or_default();
        Ok(Model::new(Pool2d { pooling, kernel: recipe.setting(0)?, options }))
    };
    Ok(Some(match recipe.kind.as_str() {
        kind @ ("conv2d" | "conv_transpose2d") => {
            let (sizes, kernel) = ([recipe.setting(0)?, recipe.setting(1)?], recipe.setting(2)?);
            let options = recipe.setting::<Option<_>>(3)?.unwrap_or_default();
            Model::new(Conv2d::either(
                kind != "conv2d",
                sizes,
                kernel,
                options,
                Conv2d::USUAL_INIT,
            )?)
        }
        "upsample" => Model::new(Upsample(recipe.setting(0)?)),
        "max_pool2d" => pool(Pooling::Max)?,
        "avg_pool2d" => pool(Pooling::Average)?,
        "adaptive_avg_pool2d" => Model::new(AdaptivePool(recipe.setting(0)?)),
        "global_max_pool" => Model::new(GlobalPool(Pooling::Max)),
        "global_avg_pool" => Model::new(GlobalPool(Pooling::Average)),
        "batch_norm" => Model::new(BatchNorm::new(recipe.setting(0)?)?),
        "augment" => Model::new(Augment { shift: recipe.setting(0)?, flip: recipe.setting(1)? }),
        "residual" => {
            let body = parts.first().context("`residual` has lost its layers")?.clone();
            Model::new(Residual { body, shortcut: parts.get(1).cloned() })
        }
        _ => return Ok(None),
    }))
}
