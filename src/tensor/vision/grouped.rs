//! Convolutions with groups or with gaps in their filters, made of plain ones and of arithmetic where
//! cuDNN does not take them.

use anyhow::{Result, ensure};

use super::PICTURE_AXES;
use super::depthwise::Depthwise;
use super::library::{Kind, Plan};
use super::window::{LARGEST, Sliding, Window};
use crate::tensor::Tensor;

impl Tensor {
    /// [`Self::conv2d`] with PyTorch's `dilation` and `groups`.
    pub fn grouped_conv2d(
        &self,
        (weight, bias): (&Self, Option<&Self>),
        sliding: Sliding,
        dilation: [usize; 2],
        groups: usize,
        relu: bool,
    ) -> Result<Self> {
        if (dilation, groups) == ([1, 1], 1) {
            return self.conv2d(weight, bias, sliding, relu);
        }
        let [filters, each, height, width] =
            weight.dims("conv2d", "[filters, channels / groups, height, width] for its weight")?;
        ensure!(weight.numel() > 0, "conv2d got an empty weight, of shape {:?}", weight.shape());
        let span = dilated([height, width], dilation)?;
        let window = Window::new("conv2d", self, span, sliding)?;
        check_groups("conv2d", [window.channels, filters], groups)?;
        ensure!(
            each * groups == window.channels,
            "conv2d with groups={groups} and {} channels needs a weight of shape {:?}, not {:?}",
            window.channels,
            [filters, window.channels / groups, height, width],
            weight.shape()
        );
        // cuDNN's depthwise kernels are slow, at least as we can ask for them.
        let (is_depthwise, kind) =
            (each == 1 && groups > 1, Kind { dilation, groups, ..Kind::USUAL });
        if !is_depthwise && let Some(plan) = Plan::new(window, weight, kind)? {
            check_bias("conv2d", bias, filters)?;
            return self.convolved((weight, bias), window, Some(plan), relu);
        }
        let y = match dilation {
            _ if is_depthwise => depthwise(self, weight, window, dilation)?,
            [1, 1] => by_group(self, weight, groups, |x, w| x.conv2d(w, None, sliding, false))?,
            _ => by_group(self, weight, groups, |x, w| interleaved(x, w, window, dilation))?,
        };
        let y = with_bias("conv2d", y, bias)?;
        if relu { y.relu() } else { Ok(y) }
    }

    /// These filters with zeros between their taps, which lie `dilation` apart, and `tail` more after them.
    pub fn with_gaps(&self, dilation: [usize; 2], tail: [usize; 2]) -> Result<Self> {
        if dilation == [1, 1] || self.numel() == 0 {
            return Ok(self.clone());
        }
        let [_, _, height, width] =
            self.dims("a dilation", "[filters, channels, height, width]")?;
        let span = dilated([height, width], dilation)?;
        ensure!(dilation.iter().all(|&gap| gap <= LARGEST), "a dilation may be up to {LARGEST}");
        let taps = Grid { start: [0, 0], count: [height, width], step: dilation };
        let size = [0, 1].map(|k| span[k] + tail[k]);
        taps.spread(&self.float()?.permute(&[0, 2, 3, 1])?, size)?.by_channel()
    }
}

/// How far a filter reaches when its taps are `dilation` apart.
pub fn dilated(kernel: [usize; 2], dilation: [usize; 2]) -> Result<[usize; 2]> {
    ensure!(!dilation.contains(&0), "a dilation must be 1 or more");
    let span = |k: usize| kernel[k].saturating_sub(1).saturating_mul(dilation[k]).saturating_add(1);
    Ok([0, 1].map(span))
}

/// Makes sure that the channels before and after `operation` can be shared out evenly.
pub fn check_groups(operation: &str, channels: [usize; 2], groups: usize) -> Result<()> {
    for count in channels {
        ensure!(
            groups > 0 && count.is_multiple_of(groups),
            "{operation} cannot split {count} channels into {groups} equal groups"
        );
    }
    Ok(())
}

/// Gives each group its share of the channels and of the weight's first axis, and joins the results.
pub(super) fn by_group(
    x: &Tensor,
    weight: &Tensor,
    groups: usize,
    convolve: impl Fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    if groups == 1 {
        return convolve(x, weight);
    }
    let (channels, rows) = (x.shape()[1] / groups, weight.shape()[0] / groups);
    let parts = (0..groups).map(|k| {
        convolve(&x.narrow(1, k * channels, channels)?, &weight.narrow(0, k * rows, rows)?)?
            .permute(&[0, 2, 3, 1])
    });
    Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 3)?.by_channel()
}

pub(super) fn check_bias(operation: &str, bias: Option<&Tensor>, filters: usize) -> Result<()> {
    if let Some(shape) = bias.map(Tensor::shape) {
        ensure!(shape == [filters], "{operation} needs a bias of shape [{filters}], not {shape:?}");
    }
    Ok(())
}

pub(super) fn with_bias(operation: &str, y: Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    let filters = y.shape()[1];
    check_bias(operation, bias, filters)?;
    let Some(bias) = bias else { return Ok(y) };
    y.add(&bias.float()?.reshape(&[filters, 1, 1])?)
}

/// Evenly spaced rows and columns of `[images, height, width, channels]`.
#[derive(Clone, Copy)]
struct Grid {
    start: [usize; 2],
    count: [usize; 2],
    step: [usize; 2],
}

impl Grid {
    fn of(self, pixels: &Tensor) -> Result<Tensor> {
        (0..2).try_fold(pixels.clone(), |pixels, k| {
            let last = self.start[k] + (self.count[k] - 1) * self.step[k];
            pixels.slice(k as isize + 1, self.start[k], last + 1, self.step[k])
        })
    }

    /// Pictures of this size that have `values` on the grid, and zeros elsewhere.
    fn spread(self, values: &Tensor, [height, width]: [usize; 2]) -> Result<Tensor> {
        let all = Tensor::empty(&[values.shape()[0], height, width, values.shape()[3]])?;
        let all = all.zero()?.expand(all.shape())?.copied_into(all)?;
        values.detach().copied_into(self.of(&all)?)?;
        Ok(all.with_gradient("pad", &[values], move |grad, to| to.give(0, || self.of(grad))))
    }
}

/// Where the pictures lie within their padding, and where the window's first tap stops there.
fn grids(Window { down, across, .. }: Window) -> [Grid; 2] {
    let (count, step) = ([down.out_size, across.out_size], [down.stride, across.stride]);
    [
        Grid {
            start: [down.padding, across.padding],
            count: [down.size, across.size],
            step: [1, 1],
        },
        Grid { start: [0, 0], count, step },
    ]
}

fn padded_size(window: Window) -> [usize; 2] {
    [window.down, window.across].map(|axis| axis.size + 2 * axis.padding)
}

/// A dilated filter sees only pixels that are `dilation` apart. So each such set of pixels becomes a
/// small picture of its own, for a plain convolution.
fn interleaved(
    x: &Tensor,
    weight: &Tensor,
    window: Window,
    dilation: [usize; 2],
) -> Result<Tensor> {
    let ([inside, stops], size) = (grids(window), padded_size(window));
    let [a, b] = [0, 1].map(|k| if weight.shape()[2 + k] == 1 { 1 } else { dilation[k] });
    let (images, channels, [h, w]) =
        (window.images, x.shape()[1], [size[0].div_ceil(a), size[1].div_ceil(b)]);
    let padded = inside.spread(&x.float()?.permute(&[0, 2, 3, 1])?, [h * a, w * b])?;
    let apart = padded.reshape(&[images, h, a, w, b, channels])?.permute(&[0, 2, 4, 1, 3, 5])?;
    let small = apart.reshape(&[images * a * b, h, w, channels])?.by_channel()?;
    let y = small.conv2d(weight, None, Sliding { stride: [1, 1], padding: [0, 0] }, false)?;
    let [_, filters, h, w] = y.dims("conv2d", PICTURE_AXES)?;
    let woven = y.reshape(&[images, a, b, filters, h, w])?.permute(&[0, 4, 1, 5, 2, 3])?;
    stops.of(&woven.reshape(&[images, h * a, w * b, filters])?)?.by_channel()
}

/// With one channel a filter, each tap is a shifted picture times a number for each channel, and
/// their sum fuses. The input's gradient is the same sum over the output's, with the filter mirrored.
fn depthwise(x: &Tensor, weight: &Tensor, window: Window, dilation: [usize; 2]) -> Result<Tensor> {
    let [filters, _, height, width] = weight.dims("conv2d", PICTURE_AXES)?;
    let x = x.float()?.permute(&[0, 2, 3, 1])?.repeat_each(3, filters / window.channels)?;
    let rows = weight.float()?.reshape(&[filters, height * width])?.t()?.contiguous()?;
    if let Some(kernels) = Depthwise::new(Window { channels: filters, ..window }, dilation) {
        return kernels.convolve(&x.by_channel()?, &rows);
    }
    let ([inside, stops], size) = (grids(window), padded_size(window));
    let (padded, factors) = (inside.spread(&x.detach(), size)?, rows.detach());
    let taps = height * width;
    let shifted = move |grid: Grid, tap: usize, pixels: &Tensor| {
        let by = [tap / width * dilation[0], tap % width * dilation[1]];
        Grid { start: [0, 1].map(|k| grid.start[k] + by[k]), ..grid }.of(pixels)
    };
    let sum = move |term: &dyn Fn(usize) -> Result<Tensor>| {
        (1..taps).try_fold(term(0)?, |total, tap| total.add(&term(tap)?))
    };
    let y = sum(&|tap| shifted(stops, tap, &padded)?.mul(&factors.narrow(0, tap, 1)?))?;
    let y = y.with_gradient("conv2d", &[&x, &rows], move |grad, to| {
        let grad = grad.contiguous()?;
        let row = |tap| shifted(stops, tap, &padded)?.mul(&grad)?.sum_to(&[filters]);
        to.give(1, || Tensor::stack(&(0..taps).map(row).collect::<Result<Vec<_>>>()?, 0))?;
        to.give(0, || {
            let start = [window.down.kernel - 1, window.across.kernel - 1];
            let wide = Grid { start, ..stops }.spread(&grad, [0, 1].map(|k| size[k] + start[k]))?;
            sum(&|tap| shifted(inside, tap, &wide)?.mul(&factors.narrow(0, taps - 1 - tap, 1)?))
        })
    });
    y.by_channel()
}
