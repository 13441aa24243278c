//! The parts of a transformer, as layers and as functions.

use anyhow::{Result, bail};

use crate::language::{Call, IntoValue, Library};
use crate::library::loops;
use crate::nn::layers::{NormOptions, Normalise, Plain};
use crate::nn::{Model, Pass};
use crate::tensor::Tensor;
use crate::tensor::transformer::{Attention, Gelu, Norm};

pub fn register(library: &mut Library) {
    library.topic(
        "Transformers",
        "These are as in PyTorch. Given a tensor, each is the function of `torch.nn.functional`; \
         otherwise it makes the layer.",
    );
    register_norms(library);
    register_activations(library);
    library.function(
        "scaled_dot_product_attention(query, key, value, attn_mask?, dropout_p?, is_causal?, scale?, enable_gqa?)",
        "`softmax(query @ key.mT * scale + mask) @ value`, for tensors shaped `[batch, heads, time, \
         width]`, without storing the scores. `scale` is `1 / sqrt(width)` unless given. With \
         `is_causal`, position `i` sees only those up to `i`. `attn_mask` is true where a query may \
         see a key, or floats to add to the scores. `dropout_p` drops weights, except in a model that \
         is being evaluated. `enable_gqa` lets groups of heads share their keys and values.",
        "x = randn(2, 4, 10, 8);  scaled_dot_product_attention(x, x, x, is_causal=true).shape",
        attention,
    );
    library.function(
        "multinomial(weights, num_samples, replacement?)",
        "Draws positions from a row of weights, or from each row of a matrix, in proportion to the \
         weights. None comes twice, unless `replacement` is true.",
        "multinomial(softmax([[2, 0, 1]]), 1)",
        |call| call.get::<Tensor>(0)?.multinomial(call.get(1)?, call.get_or(2, false)?),
    );
}

fn register_norms(library: &mut Library) {
    library.function(
        "layer_norm(normalized_shape, options?)",
        "A layer that gives the last axis, of this size, mean 0 and variance 1, and then applies a \
         learned `weight` and `bias`. A list of sizes takes several axes. The options are `eps` \
         (1e-5), `bias` and `elementwise_affine` (both true).",
        "norm = layer_norm(3);  norm([[1, 2, 6]])",
        |call| layer(call, Norm::Layer, &["eps", "elementwise_affine", "bias"]),
    );
    library.method::<Tensor, _>(
        "layer_norm(x, normalized_shape?, weight?, bias?, eps?)",
        "`(x - mean) / sqrt(variance + eps) * weight + bias` over the last axis, or over the last \
         axes that have these sizes.",
        "layer_norm(tensor([[1, 2, 6]]), [3])",
        |call| normalised(call, Norm::Layer, call.optional(3)?, call.optional(4)?),
    );
    library.function(
        "rms_norm(normalized_shape, options?)",
        "Like `layer_norm`, but it leaves the mean alone and has no bias. The options are `eps` \
         (1.2e-7) and `elementwise_affine`.",
        "norm = rms_norm(3);  norm([[1, 2, 6]])",
        |call| layer(call, Norm::Rms, &["eps", "elementwise_affine"]),
    );
    library.method::<Tensor, _>(
        "rms_norm(x, normalized_shape?, weight?, eps?)",
        "`x / sqrt(mean(x * x) + eps) * weight` over the last axis, or over the last axes that have \
         these sizes.",
        "rms_norm(tensor([[1, 2, 6]]), [3])",
        |call| normalised(call, Norm::Rms, None, call.optional(3)?),
    );
}

fn layer(call: &Call, norm: Norm, known: &[&str]) -> Result<Model> {
    let given = call.options(1, known)?;
    let options = NormOptions {
        eps: given.get("eps")?,
        elementwise_affine: given.get("elementwise_affine")?,
        bias: given.get("bias")?,
    };
    Ok(Model::new(Normalise::new(norm, call.one_or_many(0)?.unwrap_or_default(), options)?))
}

fn normalised(call: &Call, norm: Norm, bias: Option<Tensor>, eps: Option<f64>) -> Result<Tensor> {
    let (x, weight): (Tensor, Option<Tensor>) = (call.get(0)?, call.optional(2)?);
    let shape = call.one_or_many(1)?.unwrap_or_else(|| Vec::from_iter(x.shape().last().copied()));
    x.normalised(norm, &shape, [weight.as_ref(), bias.as_ref()], eps)
}

fn register_activations(library: &mut Library) {
    library.function(
        "gelu(x?, approximate?)",
        "Multiplies each value by the share of a normal distribution that lies below it: a smooth \
         `relu`. With `approximate=\"tanh\"` it is GPT-2's. Without `x` it makes the layer.",
        "bend = gelu(approximate=\"tanh\");  bend([-1, 2]) - gelu([-1, 2])",
        |call| {
            if let [only] = call.values()
                && only.is_string()
            {
                return Ok(Model::new(Plain::Gelu(gelu_form(call.optional(0)?)?)).into_value());
            }
            let form = gelu_form(call.optional(1)?)?;
            Ok(match call.optional::<Tensor>(0)? {
                Some(x) => x.gelu(form)?.into_value(),
                None => Model::new(Plain::Gelu(form)).into_value(),
            })
        },
    );
    library.function(
        "silu()",
        "A layer that multiplies each value by its sigmoid.",
        "bend = silu();  bend([-1, 2])",
        |_| Ok(Model::new(Plain::Silu)),
    );
    library.function("silu(x)", "`x * sigmoid(x)`.", "silu(tensor([-1, 2]))", |call| {
        call.get::<Tensor>(0)?.silu()
    });
}

fn gelu_form(approximate: Option<String>) -> Result<Gelu> {
    match approximate.as_deref() {
        None | Some("none") => Ok(Gelu::Exact),
        Some("tanh") => Ok(Gelu::Tanh),
        Some(other) => bail!("`approximate` is \"none\" or \"tanh\", not {other:?}"),
    }
}

fn attention(call: &Call) -> Result<Tensor> {
    let (query, key, value): (Tensor, Tensor, Tensor) = (call.get(0)?, call.get(1)?, call.get(2)?);
    let dropout = call.get_or(4, 0.0)?;
    let options = Attention {
        mask: call.optional(3)?,
        dropout: if Pass::lent_training() == Some(false) { 0.0 } else { dropout },
        is_causal: call.get_or(5, false)?,
        scale: call.optional(6)?,
        is_grouped: call.get_or(7, false)?,
    };
    loops::watch_dropout(call, None, &query, || query.attend(&key, &value, &options))
}
