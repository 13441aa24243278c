//! How a window slides over a batch of pictures. `window.cuh` is the GPU's twin.

use std::rc::Rc;

use anyhow::{Result, ensure};

use super::PICTURE_AXES;
use crate::cuda::Arg;
use crate::tensor::Tensor;
use crate::tensor::gpu::{Accelerator, ToArg};

/// No size, stride or padding may be larger, so that sums of a few fit a kernel's `int`.
pub const LARGEST: usize = 1 << 24;

/// How a window moves, down and across.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sliding {
    pub stride: [usize; 2],
    /// How many rows and columns are imagined beyond each edge.
    pub padding: [usize; 2],
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub size: usize,
    /// How many places the window stops at.
    pub out_size: usize,
    pub kernel: usize,
    pub stride: usize,
    pub padding: usize,
}

impl Axis {
    /// The taps of the window at `out` that lie on the input, each with its position there.
    #[inline(always)]
    pub fn taps(self, out: usize) -> impl Iterator<Item = (usize, usize)> {
        let start = out * self.stride;
        let end = self.kernel.min((self.size + self.padding).saturating_sub(start));
        (self.padding.saturating_sub(start)..end).map(move |tap| (tap, start + tap - self.padding))
    }
}

#[derive(Clone, Copy)]
pub struct Window {
    pub images: usize,
    pub channels: usize,
    pub down: Axis,
    pub across: Axis,
}

impl Window {
    pub fn new(
        operation: &str,
        pictures: &Tensor,
        kernel: [usize; 2],
        sliding: Sliding,
    ) -> Result<Self> {
        let [images, channels, height, width] = pictures.dims(operation, PICTURE_AXES)?;
        let Sliding { stride, padding } = sliding;
        let shape = pictures.shape();
        ensure!(pictures.numel() > 0, "{operation} got an empty tensor, of shape {shape:?}");
        ensure!(
            !kernel.contains(&0) && !stride.contains(&0),
            "{operation} needs a size and a stride of 1 or more"
        );
        let largest = [kernel, stride, padding, [height, width]].into_iter().flatten().max();
        ensure!(
            largest <= Some(LARGEST),
            "{operation} takes sizes, strides and padding up to {LARGEST}"
        );
        ensure!(
            kernel[0] <= height + 2 * padding[0] && kernel[1] <= width + 2 * padding[1],
            "{operation} cannot fit its {}×{} window on pictures of {height}×{width} (shape \
             {shape:?})",
            kernel[0],
            kernel[1]
        );
        let axis = |k: usize, size: usize| {
            let out_size = (size + 2 * padding[k] - kernel[k]) / stride[k] + 1;
            Axis { size, out_size, kernel: kernel[k], stride: stride[k], padding: padding[k] }
        };
        Ok(Self { images, channels, down: axis(0, height), across: axis(1, width) })
    }

    pub fn input_shape(&self) -> [usize; 4] {
        [self.images, self.down.size, self.across.size, self.channels]
    }

    pub fn output_shape(&self, channels: usize) -> [usize; 4] {
        [self.images, self.down.out_size, self.across.out_size, channels]
    }

    /// How many values one input picture has.
    pub fn image_len(&self) -> usize {
        self.down.size * self.across.size * self.channels
    }

    /// How many places the window stops at in one picture.
    pub fn places(&self) -> usize {
        self.down.out_size * self.across.out_size
    }

    pub fn taps(&self) -> usize {
        self.down.kernel * self.across.kernel
    }

    /// How many values the window sees at once.
    pub fn values(&self) -> usize {
        self.taps() * self.channels
    }

    /// Calls `visit(place, tap, pixel)` for each input pixel under each window of one picture.
    #[inline(always)]
    pub fn for_each_tap(&self, mut visit: impl FnMut(usize, usize, usize)) {
        let (down, across) = (self.down, self.across);
        for out_y in 0..down.out_size {
            for (tap_y, y) in down.taps(out_y) {
                for out_x in 0..across.out_size {
                    for (tap_x, x) in across.taps(out_x) {
                        visit(
                            out_y * across.out_size + out_x,
                            tap_y * across.kernel + tap_x,
                            y * across.size + x,
                        );
                    }
                }
            }
        }
    }
}

impl ToArg for Window {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg> {
        let axis = |axis: Axis| [axis.size, axis.out_size, axis.kernel, axis.stride, axis.padding];
        let fields: [&dyn ToArg; 4] =
            [&self.images, &self.channels, &axis(self.down), &axis(self.across)];
        fields.to_arg(gpu)
    }
}
