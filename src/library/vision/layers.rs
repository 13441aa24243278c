//! Layers for pictures.

use anyhow::Result;

use super::{CONV_OPTIONS, TRANSPOSED_OPTIONS, resizing, window_options};
use crate::language::{Call, Library};
use crate::nn::Model;
use crate::nn::layers::{GroupNorm, GroupOptions, Sequential};
use crate::nn::vision::{
    AdaptivePool, Augment, BatchNorm, Conv2d, GlobalPool, Pair, Pool2d, Residual, Upsample,
};
use crate::tensor::vision::Pooling;

pub fn register(library: &mut Library) {
    library.function(
        "conv2d(channels, filters, size, options?)",
        "A convolution layer. Options: `stride` (1), `padding` (0, or `\"same\"` to keep the \
         pictures' size), `dilation` (1: how far apart a filter's taps are), `groups` (1: each filter \
         sees only its group's channels, and `groups=channels` is depthwise), `bias` (true) and `init` \
         (`\"xavier\"`; PyTorch's default is `\"uniform\"`).",
        "layer = conv2d(3, 8, 3, padding=1);  layer(randn(1, 3, 32, 32)).shape",
        |call| convolution(call, false),
    );
    library.function(
        "conv_transpose2d(channels, filters, size, options?)",
        "A layer that goes back through a convolution, so that a `stride` enlarges the pictures. Each \
         side becomes `(side - 1) * stride - 2 * padding + dilation * (size - 1) + 1 + output_padding`. The other \
         options are `groups`, `bias` and `init`, as for `conv2d`.",
        "layer = conv_transpose2d(8, 3, 4, stride=2, padding=1);  layer(randn(1, 8, 7, 7)).shape",
        |call| convolution(call, true),
    );
    library.function(
        "upsample(size?, scale_factor?, mode?, align_corners?)",
        "A layer that resizes pictures, as `interpolate` does.",
        "layer = upsample(scale_factor=2);  layer(randn(1, 3, 4, 4)).shape",
        |call| Ok(Model::new(Upsample(resizing(call, 0)?))),
    );
    library.function(
        "max_pool2d(size, options?)",
        "A layer that keeps the largest value in each window. Options: `stride` (the size) and \
         `padding`.",
        "layer = max_pool2d(2);  layer(randn(1, 3, 32, 32)).shape",
        |call| pool(call, 0, Pooling::Max),
    );
    library.function(
        "avg_pool2d(size, options?)",
        "A layer that takes the mean of each window. Options: `stride` (the size) and `padding`.",
        "layer = avg_pool2d(2);  layer(randn(1, 3, 32, 32)).shape",
        |call| pool(call, 0, Pooling::Average),
    );
    library.function(
        "adaptive_avg_pool2d(output_size)",
        "A layer that averages pictures of any size down to `output_size`.",
        "layer = adaptive_avg_pool2d(2);  layer(randn(1, 3, 7, 9)).shape",
        |call| Ok(Model::new(AdaptivePool(call.get(0)?))),
    );
    library.function(
        "global_max_pool()",
        "A layer that keeps each channel's largest value, which leaves `[images, channels]`.",
        "layer = global_max_pool();  layer(randn(1, 3, 4, 4)).shape",
        |_| Ok(Model::new(GlobalPool(Pooling::Max))),
    );
    library.function(
        "global_avg_pool()",
        "A layer that takes each channel's mean, which leaves `[images, channels]`.",
        "layer = global_avg_pool();  layer(randn(1, 3, 4, 4)).shape",
        |_| Ok(Model::new(GlobalPool(Pooling::Average))),
    );
    library.function(
        "batch_norm(channels)",
        "A layer that brings each channel to mean 0 and variance 1, then scales and shifts it by \
         learned amounts. In training it uses the batch's mean and variance. It uses running averages \
         otherwise, when it is frozen, and when the batch has only one value for each channel. \
         The channels are axis 1: it takes rows as `[examples, channels]`, signals as `[examples, channels, length]`, \
         and pictures, as PyTorch's `BatchNorm1d` and `BatchNorm2d` do. Turn `[sentences, words, features]` with `.mT`.",
        "sequential([conv2d(3, 8, 3, bias=false), batch_norm(8), relu()])",
        |call| Ok(Model::new(BatchNorm::new(call.get(0)?)?)),
    );
    library.function(
        "group_norm(num_groups, num_channels, eps?, affine?)",
        "A layer that splits each example's channels into groups, and brings each group to mean 0 and \
         variance 1. Unless `affine` is false, it then scales and shifts each channel by learned amounts.",
        "sequential([conv2d(3, 8, 3), group_norm(2, 8), relu()])",
        |call| {
            let options = GroupOptions { eps: call.optional(2)?, affine: call.optional(3)? };
            Ok(Model::new(GroupNorm::new(call.get(0)?, call.get(1)?, options)?))
        },
    );
    library.function(
        "residual(layers, shortcut?)",
        "A layer that gives `x + layers(x)`. Where the layers change the shape, `shortcut(x)` takes \
         the place of `x`. Saved tensors are named `body.…` and `shortcut.…`.",
        "residual([conv2d(8, 8, 3, padding=1), relu()])",
        |call| {
            let shortcut = call.values().get(1).map(|_| one_model(call, 1)).transpose()?;
            Model::nesting(Residual { body: one_model(call, 0)?, shortcut })
        },
    );
    library.function(
        "augment(shift, flip?)",
        "A layer that, in training, moves each picture by up to `shift` pixels each way and mirrors \
         half of them. `flip` is true by default; turn it off for digits and letters.",
        "sequential([augment(4), conv2d(3, 8, 3)])",
        |call| Ok(Model::new(Augment { shift: call.get(0)?, flip: call.get_or(1, true)? })),
    );
}

fn convolution(call: &Call, is_transposed: bool) -> Result<Model> {
    let known = if is_transposed { TRANSPOSED_OPTIONS } else { CONV_OPTIONS };
    let options = call.options(3, &[known, &["bias", "init"]].concat())?;
    let (sizes, kernel) = ([call.get(0)?, call.get(1)?], call.get::<Pair>(2)?);
    let init = options.get_or("init", Conv2d::USUAL_INIT)?;
    let window = window_options(&options, kernel.both())?;
    Ok(Model::new(Conv2d::either(is_transposed, sizes, kernel, window, init)?))
}

/// The pooling layer that the arguments from `first` on describe.
pub fn pool(call: &Call, first: usize, pooling: Pooling) -> Result<Model> {
    let kernel = call.get::<Pair>(first)?;
    let options = window_options(&call.options(first + 1, &["stride", "padding"])?, kernel.both())?;
    Ok(Model::new(Pool2d { pooling, kernel, options }))
}

/// A model, or an array of layers.
fn one_model(call: &Call, index: usize) -> Result<Model> {
    if call.values()[index].is_array() {
        Ok(Model::new(Sequential(call.get(index)?)))
    } else {
        call.get(index)
    }
}
