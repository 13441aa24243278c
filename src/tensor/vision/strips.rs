//! A large convolution by cuBLAS alone, in TF32 or bf16 (after Cho and Brand's MEC, 2017).
//!
//! Pictures are cut into the strips of `strips.cu`. The windows at one distance from the left edge,
//! in all strips, are then the rows of a matrix, and the convolution is a stack of products.

use anyhow::{Result, bail};

use super::conv::Convolution;
use super::window::{Axis, Window};
use super::{expand, sum_rows};
use crate::cuda::Gpu;
use crate::tensor::gpu::{AnyType, Args};
use crate::tensor::{DType, Device, Tensor, fusion, precision};

/// With fewer multiplications, channels or strips than this, the engine's own kernels do as well.
const WORTH_IT: usize = if cfg!(test) { 1 << 14 } else { 1 << 30 };
const FEWEST_CHANNELS: usize = if cfg!(test) { 8 } else { 32 };
const FEWEST_STRIPS: usize = if cfg!(test) { 8 } else { 256 };
/// All strips are made at once, and so are all parts of the weight's gradient.
const MOST_IN_STRIPS: usize = 1 << 28;
const MOST_IN_PARTS: usize = 1 << 25;

/// Whether this is the quickest way without cuDNN.
pub fn pays(window: Window, filters: usize) -> bool {
    let Device::Cuda(gpu) = Device::current() else { return false };
    let Window { images, channels, down, across } = window;
    let fewest_channels = if precision::is_bf16() { FEWEST_CHANNELS } else { 2 * FEWEST_CHANNELS };
    let pixels = images * down.size.max(down.out_size) * (across.size + 2 * across.kernel);
    gpu.has_tensor_cores()
        && (precision::is_bf16() || pays_in_tf32())
        && (channels | filters).is_multiple_of(8)
        && channels.min(filters) >= fewest_channels
        && images * down.out_size >= FEWEST_STRIPS
        && (images * window.places()).saturating_mul(filters * window.values()) >= WORTH_IT
        && across.padding < across.kernel
        && pixels.saturating_mul(down.kernel * channels.max(filters)) <= MOST_IN_STRIPS
        && (across.size + across.kernel) * filters * window.values() <= MOST_IN_PARTS
}

/// Before Hopper, the engine's kernels use the same TF32 instruction as cuBLAS's.
pub fn pays_in_tf32() -> bool {
    let is_recent = |card: &Gpu| card.capability.0 >= 9;
    matches!(Device::current(), Device::Cuda(gpu) if gpu.card().is_none_or(is_recent))
}

pub fn output(of: &Convolution) -> Result<Tensor> {
    let filters = by_column(&of.weight, false)?.reshape(&[of.filters, of.window.values()])?;
    convolve(&of.x, of.window, &filters)
}

/// `filters` has a row for each, in the order of a strip.
fn convolve(pictures: &Tensor, window: Window, filters: &Tensor) -> Result<Tensor> {
    let count = filters.shape()[0];
    let out = Tensor::empty_as(&window.output_shape(count), pictures.dtype)?;
    let each = filters.expand(&[window.across.out_size, count, window.values()])?;
    stacked(&out)?.write_product(&windows(pictures, window)?, &each.t()?, false)?;
    fusion::fused(|| out.float())
}

/// Each product of the stack gives a part.
pub fn weight_gradient(of: &Convolution, dy: &Tensor) -> Result<Tensor> {
    let Convolution { window, filters, ref x, .. } = *of;
    let parts = Tensor::empty(&[window.across.out_size, filters, window.values()])?;
    parts.write_product(&stacked(dy)?.t()?, &windows(x, window)?, false)?;
    let shape = [filters, window.across.kernel, window.down.kernel, window.channels];
    sum_rows(&parts, filters * window.values())?.reshape(&shape)?.transpose(1, 2)
}

/// With a stride of 1, this is a convolution too: of the output's gradient, by the turned filters.
pub fn input_gradient(of: &Convolution, dy: &Tensor) -> Result<Tensor> {
    let Window { images, channels, down, across } = of.window;
    let back = |Axis { size, out_size, kernel, stride, padding }| {
        let padding = (kernel - 1).checked_sub(padding).filter(|_| stride == 1)?;
        Some(Axis { size: out_size, out_size: size, kernel, stride, padding })
    };
    let (Some(down), Some(across)) = (back(down), back(across)) else {
        let dx = Tensor::empty(of.x.shape())?;
        return expand::input_gradient(of, &dx, dy).map(|()| dx);
    };
    let window = Window { images, channels: of.filters, down, across };
    let turned = by_column(&of.weight, true)?.permute(&[3, 1, 2, 0])?;
    convolve(dy, window, &fusion::fused(|| turned.reshape(&[channels, window.values()]))?)
}

/// A view of some output as `[column, strip, channel]`.
fn stacked(output: &Tensor) -> Result<Tensor> {
    output.flatten(0, 1)?.transpose(0, 1)
}

/// `[output column, strip, values in a window]`, as a view in which neighbouring windows overlap.
fn windows(pictures: &Tensor, window: Window) -> Result<Tensor> {
    let strips = cut(pictures, window, false)?.flatten(1, 3)?;
    let step = window.across.stride * window.down.kernel * window.channels;
    strips.with_layout(strips.layout.overlapping(window.values(), step)).transpose(0, 1)
}

/// Filters as `[filter, tap across, tap down, channel]`: each is a picture with just one strip.
fn by_column(weight: &Tensor, is_turned: bool) -> Result<Tensor> {
    let [images, height, width, channels] = weight.dims("conv2d", "four axes")?;
    let whole = |size| Axis { size, out_size: 1, kernel: size, stride: 1, padding: 0 };
    cut(weight, Window { images, channels, down: whole(height), across: whole(width) }, is_turned)
}

/// `[strip, column, tap down, channel]`
fn cut(pictures: &Tensor, window: Window, is_turned: bool) -> Result<Tensor> {
    let Device::Cuda(gpu) = Device::current() else {
        bail!("this convolution was done on the GPU, so its gradient needs the GPU too");
    };
    let Window { images, channels, down, across } = window;
    let width = (across.out_size - 1) * across.stride + across.kernel;
    let shape = [images * down.out_size, width, down.kernel, channels];
    let strips = Tensor::empty_as(&shape, pictures.dtype)?;
    let runs = channels / if pictures.dtype == DType::BF16 { 8 } else { 4 };
    let (in_runs, count) = (Window { channels: runs, ..window }, shape[0] * width * runs);
    let args: Args = &[&AnyType(&strips), &AnyType(pictures), &in_runs, &width, &is_turned, &count];
    gpu.launch_each("vision/strips", "strips", count, args)?;
    Ok(strips)
}
