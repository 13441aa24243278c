//! The general-purpose layers.

mod elementwise;
mod function;
mod linear;
mod norm;
mod sequential;

use anyhow::{Context, Result};

pub use elementwise::{Plain, Prelu, Unflatten};
pub use function::{FUNCTION, Function, Names};
pub use linear::{Linear, Tied};
pub use norm::{GroupNorm, GroupOptions, NormOptions, Normalise};
pub use sequential::Sequential;

use super::{Init, Model, Recipe};
use crate::tensor::transformer::{Gelu, Norm};

/// Makes the layer that a saved recipe describes, if it is one of these.
pub fn rebuild(recipe: &Recipe, parts: &[Model]) -> Result<Option<Model>> {
    Ok(Some(match recipe.kind.as_str() {
        "sequential" => Model::new(Sequential(parts.to_vec())),
        "linear" => {
            let bias = recipe.setting::<Option<bool>>(2)?.unwrap_or(true);
            Model::new(Linear::new(recipe.setting(0)?, recipe.setting(1)?, bias, Init::default())?)
        }
        "tied" => {
            let partner = parts.first().context("`tied` has lost its partner")?;
            Model::new(Tied::new(partner, recipe.setting::<Option<bool>>(0)?.unwrap_or(true))?)
        }
        "layer_norm" => {
            Model::new(Normalise::new(Norm::Layer, recipe.setting(0)?, recipe.setting(1)?)?)
        }
        "rms_norm" => {
            Model::new(Normalise::new(Norm::Rms, recipe.setting(0)?, recipe.setting(1)?)?)
        }
        "gelu" => {
            let is_tanh = recipe.setting::<serde_json::Value>(0)?["approximate"] == "tanh";
            Model::new(Plain::Gelu(if is_tanh { Gelu::Tanh } else { Gelu::Exact }))
        }
        "silu" => Model::new(Plain::Silu),
        "elu" => Model::new(Plain::Elu(recipe.setting(0)?)),
        "softplus" => Model::new(Plain::Softplus(recipe.setting::<Option<_>>(0)?.unwrap_or(1.0))),
        "logsigmoid" => Model::new(Plain::LogSigmoid),
        "group_norm" => {
            Model::new(GroupNorm::new(recipe.setting(0)?, recipe.setting(1)?, recipe.setting(2)?)?)
        }
        "prelu" => Model::new(Prelu::new(recipe.setting(0)?, Prelu::USUAL_START)?),
        "relu" => Model::new(Plain::Relu),
        "leaky_relu" => Model::new(Plain::LeakyRelu(recipe.setting(0)?)),
        "sigmoid" => Model::new(Plain::Sigmoid),
        "tanh" => Model::new(Plain::Tanh),
        "softmax" => Model::new(Plain::Softmax(recipe.setting::<Option<_>>(0)?.unwrap_or(-1))),
        "log_softmax" => Model::new(Plain::LogSoftmax(recipe.setting(0)?)),
        "glu" => Model::new(Plain::Glu(recipe.setting(0)?)),
        "flatten" => Model::new(match recipe.setting(0)? {
            Some(start) => Plain::FlattenAxes(start, recipe.setting(1)?),
            None => Plain::Flatten,
        }),
        "unflatten" => {
            Model::new(Unflatten { axis: recipe.setting(0)?, sizes: recipe.setting(1)? })
        }
        "dropout" => Model::new(Plain::Dropout(recipe.setting(0)?)),
        "noise" => Model::new(Plain::Noise(recipe.setting(0)?)),
        "sparsity" => Model::new(Plain::Sparsity(recipe.setting(0)?)),
        _ => return Ok(None),
    }))
}
