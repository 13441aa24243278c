//! Launches the kernels of `kernels/engine/vision/depthwise.cu`.

use std::rc::Rc;

use anyhow::Result;

use super::sum_rows;
use super::window::Window;
use crate::cuda::LaunchShape;
use crate::tensor::gpu::{Accelerator, AnyType, Args, KernelId};
use crate::tensor::{DType, Device, Tensor, fusion, precision};

const THREADS: usize = 256;
/// The kernels unroll a filter's row, and keep a strip of pixels in registers.
const WIDEST_SPAN: usize = 32;
const LONGEST_STRIDE: usize = 4;

/// A depthwise convolution on a GPU. Its window spans all of the dilated filter.
pub struct Depthwise {
    gpu: Rc<Accelerator>,
    window: Window,
    dilation: [usize; 2],
    dtype: DType,
}

impl Depthwise {
    /// `None` if the kernels do not take it.
    pub fn new(window: Window, dilation: [usize; 2]) -> Option<Self> {
        let Device::Cuda(gpu) = Device::current() else { return None };
        let dtype = if precision::is_bf16() { DType::BF16 } else { DType::F32 };
        let fits = window.down.kernel.max(window.across.kernel) <= WIDEST_SPAN
            && window.across.stride <= LONGEST_STRIDE;
        fits.then_some(Self { gpu, window, dilation, dtype })
    }

    /// `rows` has one for each tap, with a number for each of the pictures' channels.
    pub fn convolve(self, pictures: &Tensor, rows: &Tensor) -> Result<Tensor> {
        let Window { down, across, .. } = self.window;
        let (x, filters) = (pictures.by_pixel_as(self.dtype)?, rows.duplicate()?);
        let y = Tensor::empty_as(&self.window.output_shape(self.window.channels), self.dtype)?;
        self.over_strips("depthwise", [down.out_size, across.out_size], [&y, &x, &filters])?;
        let y = fusion::as_one(&[pictures, rows], || y.float()?.by_channel())?;
        Ok(y.with_gradient("conv2d", &[pictures, rows], move |grad, to| {
            Device::Cuda(self.gpu.clone()).scope(|| {
                let dy = grad.by_pixel_as(self.dtype)?;
                to.give(0, || {
                    let dx = Tensor::empty_as(x.shape(), self.dtype)?;
                    let size = [down.size, across.size + across.padding];
                    self.over_strips("depthwise_input_gradient", size, [&dx, &dy, &filters])?;
                    dx.float()?.by_channel()
                })?;
                to.give(1, || self.weight_gradient(&dy, &x, filters.shape()))
            })
        }))
    }

    /// The channels that a thread takes.
    fn run(&self) -> usize {
        1 << self.window.channels.trailing_zeros().min(2)
    }

    /// The pixels that it takes.
    fn strip(&self) -> usize {
        if self.window.across.stride == 3 { 3 } else { 4 }
    }

    fn strips(&self, [height, width]: [usize; 2]) -> usize {
        self.window.images * height * width.div_ceil(self.strip())
    }

    fn taps(&self) -> [usize; 2] {
        let spans = [self.window.down.kernel, self.window.across.kernel];
        [0, 1].map(|k| spans[k].div_ceil(self.dilation[k]))
    }

    fn kernel(&self, name: &'static str) -> Result<KernelId> {
        let settings = [
            ("RUN", self.run()),
            ("BF16", usize::from(self.dtype == DType::BF16)),
            ("ROWS", self.taps()[0]),
            ("COLUMNS", self.taps()[1]),
            ("DOWN", self.window.down.stride),
            ("ACROSS", self.window.across.stride),
            ("APART_DOWN", self.dilation[0]),
            ("APART_ACROSS", self.dilation[1]),
            ("STRIP", self.strip()),
        ];
        self.gpu.engine_variant("vision/depthwise", name, &settings)
    }

    fn over_strips(
        &self,
        name: &'static str,
        size: [usize; 2],
        tensors: [&Tensor; 3],
    ) -> Result<()> {
        let count = self.strips(size) * self.window.channels / self.run();
        let [out, pixels, filters] = tensors.map(AnyType);
        let args: Args = &[&out, &pixels, &filters, &self.window, &count];
        self.gpu.launch_kernel(
            self.kernel(name)?,
            LaunchShape::covering(count, THREADS as u32),
            args,
        )
    }

    fn weight_gradient(&self, dy: &Tensor, x: &Tensor, shape: &[usize]) -> Result<Tensor> {
        const BLOCKS_A_MULTIPROCESSOR: usize = 4;
        let Window { down, across, channels, .. } = self.window;
        let (runs, strips) = (channels / self.run(), self.strips([down.out_size, across.out_size]));
        let wastes_little = |lanes: &usize| 8 * runs.next_multiple_of(*lanes) <= 9 * runs;
        let lanes = [32, 16, 8].into_iter().find(wastes_little).unwrap_or(4);
        let (columns, rows) = (runs.div_ceil(lanes), self.taps()[0]);
        let room = BLOCKS_A_MULTIPROCESSOR * self.gpu.multiprocessors() / (columns * rows);
        let count = strips.div_ceil(THREADS / lanes).min(room).max(1);
        let parts = Tensor::empty(&[count, shape[0] * shape[1]])?;
        let [grid, block] = [[columns, count, rows], [lanes, THREADS / lanes, 1]]
            .map(|sides| sides.map(|side| side as u32));
        let args: Args = &[&parts, &AnyType(dy), &AnyType(x), &self.window, &strips];
        let kernel = self.kernel("depthwise_weight_gradient")?;
        self.gpu.launch_kernel(kernel, LaunchShape::new(grid, block), args)?;
        sum_rows(&parts, shape[0] * shape[1])?.reshape(shape)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::Precision;
    use crate::tensor::testing::on_every_launcher;
    use crate::tensor::vision::Sliding;

    on_every_launcher!(the_kernels_agree_with_the_cpus_sums_of_taps);

    fn the_kernels_agree_with_the_cpus_sums_of_taps() -> Result<()> {
        let cases = [
            ([2, 8, 5, 9], [8, 1, 3, 3], [1, 1], [1, 1], [1, 1]),
            ([1, 6, 7, 10], [6, 1, 3, 5], [2, 2], [1, 2], [1, 1]),
            ([2, 3, 6, 11], [3, 1, 2, 3], [1, 3], [0, 4], [2, 2]),
            ([1, 10, 4, 9], [20, 1, 1, 2], [3, 4], [0, 0], [1, 3]),
        ];
        for (x, weight, stride, padding, dilation) in cases {
            // bf16 holds these numbers, and the sums that it has to.
            let inputs = [Tensor::randint(-2, 3, &x)?, Tensor::randint(-2, 3, &weight)?];
            let results = || {
                let (groups, sliding) = (x[1], Sliding { stride, padding });
                let (x, weight) = (inputs[0].param()?, inputs[1].param()?);
                let y = x.grouped_conv2d((&weight, None), sliding, dilation, groups, false)?;
                let pattern = Vec::from_iter((0..y.numel()).map(|place| (place % 5) as f32 - 2.0));
                y.mul(&Tensor::from_vec(pattern, y.shape())?)?.sum()?.backward()?;
                let all = [y, x.grad()?.unwrap(), weight.grad()?.unwrap()];
                all.iter().map(Tensor::to_vec).collect::<Result<Vec<_>>>()
            };
            let expected = Device::Cpu.scope(results)?;
            assert_eq!(results()?, expected, "{weight:?}");
            assert_eq!(Precision::Bf16.scope(results)?, expected, "{weight:?} in bf16");
        }
        Ok(())
    }
}
