//! Operations on pictures that compute at once.

use anyhow::Result;

use super::{CONV_OPTIONS, TRANSPOSED_OPTIONS, layers, resizing, window_options};
use crate::language::{Call, Library};
use crate::nn::Pass;
use crate::nn::vision::Pair;
use crate::tensor::Tensor;
use crate::tensor::vision::Pooling;

pub fn register(library: &mut Library) {
    library.method::<Tensor, _>(
        "conv2d(x, weight, bias?, options?)",
        "Slides each filter of `weight` over the pictures. Options: `stride`, `padding`, `dilation` and `groups`. \
         A lone picture or filter may leave out its leading axes.",
        "conv2d(ones(4, 4), [[1, 0, -1], [2, 0, -2], [1, 0, -1]], padding=1)",
        |call| convolve(call, false),
    );
    library.method::<Tensor, _>(
        "conv_transpose2d(x, weight, bias?, options?)",
        "Each pixel adds its multiple of `weight`, shaped `[channels, filters, height, width]`, to the \
         output. Options: `stride`, `padding`, `output_padding`, `dilation` and `groups`.",
        "conv_transpose2d(eye(2), ones(2, 2), stride=2)",
        |call| convolve(call, true),
    );
    for (name, help) in [
        (
            "interpolate",
            "Resizes the axes after `[examples, channels]` to `size`, or by `scale_factor`. `mode` is \
             \"nearest\" unless given, or \"linear\", \"bilinear\" or \"trilinear\" for one, two or three \
             axes. With `align_corners`, those keep the values at the corners.",
        ),
        ("upsample", "The same as `interpolate`."),
    ] {
        library.method::<Tensor, _>(
            &format!("{name}(x, size?, scale_factor?, mode?, align_corners?)"),
            help,
            &format!("{name}(eye(2).reshape(1, 1, 2, 2), scale_factor=2, mode=\"bilinear\")"),
            |call| call.get::<Tensor>(0)?.interpolate(&resizing(call, 1)?),
        );
    }
    library.method::<Tensor, _>(
        "group_norm(x, num_groups, weight?, bias?, eps?)",
        "`(x - mean) / sqrt(variance + eps) * weight + bias`, with the mean and the variance of each \
         group of each example's channels. `eps` is 1e-5 unless given.",
        "group_norm(tensor([[1, 3, 0, 8]]), 2)",
        |call| {
            let [weight, bias] = [call.optional::<Tensor>(2)?, call.optional(3)?];
            call.get::<Tensor>(0)?.group_norm(call.get(1)?, [weight.as_ref(), bias.as_ref()], call.optional(4)?)
        },
    );
    library.method::<Tensor, _>(
        "max_pool2d(x, size, options?)",
        "The largest value in each window.",
        "max_pool2d(arange(16).reshape(4, 4), 2)",
        |call| pool(call, Pooling::Max),
    );
    library.method::<Tensor, _>(
        "avg_pool2d(x, size, options?)",
        "The mean of each window.",
        "avg_pool2d(arange(16).reshape(4, 4), 2)",
        |call| pool(call, Pooling::Average),
    );
    library.function(
        "adaptive_avg_pool2d(x, output_size)",
        "The means of windows that are sized to leave pictures of `output_size`.",
        "adaptive_avg_pool2d(arange(15).reshape(1, 3, 5), [1, 2])",
        |call| call.get::<Tensor>(0)?.adaptive_avg_pool2d(call.get::<Pair>(1)?.both()),
    );
    library.function(
        "unfold(x, size, options?)",
        "Expansion, or im2col: copies what each window sees into a column. The result is \
         `[images, values in a window, places]`. Options: `stride` and `padding`.",
        "unfold(arange(9).reshape(3, 3), 2)",
        |call| {
            let (x, kernel) = (call.get::<Tensor>(0)?, call.get::<Pair>(1)?.both());
            let options = window_options(&call.options(2, &["stride", "padding"])?, kernel)?;
            let columns = with_four_axes(&x)?.unfold(kernel, options.sliding([1, 1]))?;
            if x.rank() < 4 { columns.squeeze(Some(0)) } else { Ok(columns) }
        },
    );
    library.method::<Tensor, _>(
        "augment(x, shift, flip?)",
        "Moves each picture by up to `shift` pixels each way, and mirrors half of them.",
        "augment(eye(4), 1)",
        |call| as_batch(&call.get(0)?, |x| x.augment(call.get_or(2, true)?, call.get(1)?)),
    );
}

fn convolve(call: &Call, is_transposed: bool) -> Result<Tensor> {
    let weight = with_four_axes(&call.get(1)?)?;
    let [_, _, height, width] = weight.dims(
        if is_transposed { "conv_transpose2d" } else { "conv2d" },
        "[filters, channels, height, width] for its weight",
    )?;
    let has_bias = call.values().get(2).is_some_and(|third| !third.is_map());
    let bias = if has_bias { call.optional::<Tensor>(2)? } else { None };
    let known = if is_transposed { TRANSPOSED_OPTIONS } else { CONV_OPTIONS };
    let options =
        window_options(&call.options(2 + usize::from(has_bias), known)?, [height, width])?;
    as_batch(&call.get(0)?, |x| match is_transposed {
        true => options.convolve_transposed(x, (&weight, bias.as_ref())),
        false => options.convolve(x, (&weight, bias.as_ref()), false),
    })
}

fn pool(call: &Call, pooling: Pooling) -> Result<Tensor> {
    let layer = layers::pool(call, 1, pooling)?;
    as_batch(&call.get(0)?, |x| layer.forward(x, &mut Pass::new(false)))
}

fn with_four_axes(x: &Tensor) -> Result<Tensor> {
    match *x.shape() {
        [height, width] => x.reshape(&[1, 1, height, width]),
        [channels, height, width] => x.reshape(&[1, channels, height, width]),
        _ => Ok(x.clone()),
    }
}

/// Applies an operation on batches to a lone picture too, and takes off the axes that were added.
fn as_batch(x: &Tensor, operation: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let mut y = operation(&with_four_axes(x)?)?;
    while y.rank() > x.rank() && y.shape()[0] == 1 {
        y = y.squeeze(Some(0))?;
    }
    Ok(y)
}
