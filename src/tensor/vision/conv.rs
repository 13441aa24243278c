//! 2-D convolution. It is a matrix product. A 1 × 1 filter is just a linear layer, and for the
//! others there are seven ways:
//!
//! - `library.rs` hands a large one to cuDNN, if that is installed.
//! - `strips.rs` hands a large one to cuBLAS otherwise.
//! - `patches.rs` takes pictures with few channels in bf16.
//! - `expand.rs` writes the expanded matrix out and multiplies it. This works on any GPU.
//! - `tensor_cores.rs` never writes it, on recent cards while TF32 is allowed.
//! - `direct.rs` never writes it either, on the CPU.
//! - `winograd.rs` halves the CPU's multiplications, for the usual filters three wide.

use anyhow::{Result, ensure};

use super::grouped::check_bias;
use super::library::{Kind, Plan};
use super::window::{Sliding, Window};
use super::{direct, expand, patches, strips, tensor_cores, winograd};
use crate::cuda::Derivative;
use crate::report::Finding;
use crate::tensor::finding::ShapeMistake;
use crate::tensor::{DType, Device, Tensor, Unary, fusion, precision};

/// One convolution. Its tensors are contiguous, with their channels last.
pub struct Convolution {
    pub window: Window,
    pub filters: usize,
    pub x: Tensor,
    pub weight: Tensor,
}

/// Who does the arithmetic. Each gives `f32`.
enum Way {
    Library(Plan),
    Strips,
    /// The engine's kernels, which take only `f32`.
    Own,
}

impl Way {
    fn without_cudnn(window: Window, filters: usize) -> Self {
        if strips::pays(window, filters) { Self::Strips } else { Self::Own }
    }

    fn output(&self, of: &Convolution, bias: Option<&Tensor>, relu: bool) -> Result<Tensor> {
        match self {
            Self::Library(plan) => plan.run(of, Derivative::None, None)?.shifted(bias, relu),
            Self::Strips => strips::output(of)?.shifted(bias, relu),
            Self::Own => of.forward(bias, relu),
        }
    }

    fn weight_gradient(&self, of: &Convolution, dy: &Tensor) -> Result<Tensor> {
        match self {
            Self::Library(plan) => plan.run(of, Derivative::Weight, Some(dy)),
            // In TF32 the engine's kernel is the quicker.
            Self::Strips if dy.dtype == DType::BF16 => strips::weight_gradient(of, dy),
            Self::Strips | Self::Own => of.weight_gradient(dy),
        }
    }

    fn input_gradient(&self, of: &Convolution, dy: &Tensor) -> Result<Tensor> {
        match self {
            Self::Library(plan) => plan.run(of, Derivative::Input, Some(dy)),
            Self::Strips => strips::input_gradient(of, dy),
            Self::Own => of.input_gradient(dy),
        }
    }
}

impl Tensor {
    /// Slides each filter of `weight` over these pictures, adds `bias`, then applies ReLU if asked.
    pub fn conv2d(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        sliding: Sliding,
        relu: bool,
    ) -> Result<Self> {
        let [filters, channels, height, width] =
            weight.dims("conv2d", "[filters, channels, height, width] for its weight")?;
        let window = Window::new("conv2d", self, [height, width], sliding)?;
        ensure!(filters > 0, "conv2d needs at least one filter");
        if channels != window.channels {
            let (shape, weight) = (self.shape(), weight.shape());
            return Err(ShapeMistake::WrongChannelCount { channels, shape, weight }.error());
        }
        check_bias("conv2d", bias, filters)?;
        if window.taps() == 1 && sliding == (Sliding { stride: [1, 1], padding: [0, 0] }) {
            let pixels = self.float()?.permute(&[0, 2, 3, 1])?;
            let bias = bias.map(Self::float).transpose()?;
            let weight = weight.float()?.reshape(&[filters, channels])?;
            return pixels.linear(&weight, bias.as_ref(), relu)?.by_channel();
        }
        if let Some(y) = patches::convolve(self, (weight, bias), window, relu)? {
            return Ok(y);
        }
        self.convolved((weight, bias), window, Plan::new(window, weight, Kind::USUAL)?, relu)
    }

    /// Without a plan of cuDNN's, only the usual kind can be done.
    pub(super) fn convolved(
        &self,
        (weight, bias): (&Self, Option<&Self>),
        window: Window,
        plan: Option<Plan>,
        relu: bool,
    ) -> Result<Self> {
        let filters = weight.shape()[0];
        let way = plan.map_or_else(|| Way::without_cudnn(window, filters), Way::Library);
        let narrows = precision::is_bf16() && !matches!(way, Way::Own);
        let dtype = if narrows { DType::BF16 } else { DType::F32 };
        let convolution = Convolution {
            window,
            filters,
            x: self.by_pixel_as(dtype)?,
            weight: weight.by_pixel_as(dtype)?,
        };
        let shift = bias.map(|bias| bias.detach().float()?.contiguous()).transpose()?;
        let operands: Vec<&Self> = [self, weight].into_iter().chain(bias).collect();
        let y = fusion::as_one(&operands, || way.output(&convolution, shift.as_ref(), relu))?;
        let y = y.by_channel()?;

        let (name, rectified) =
            if relu { ("conv2d+relu", Some(y.clone())) } else { ("conv2d", None) };
        Ok(y.with_gradient(name, &operands, move |grad, to| {
            let grad = match &rectified {
                Some(y) => Unary::Relu.gradient(Some(y), &grad.laid_out_like(y)?)?,
                None => grad.channels_last()?,
            };
            to.give(2, || grad.by_pixel()?.sum_to(&grad.shape()[1..2]))?;
            let dy = grad.by_pixel_as(dtype)?;
            drop(grad);
            to.give(1, || way.weight_gradient(&convolution, &dy)?.by_channel())?;
            to.give(0, || way.input_gradient(&convolution, &dy)?.by_channel())
        }))
    }
}

impl Convolution {
    fn forward(&self, bias: Option<&Tensor>, relu: bool) -> Result<Tensor> {
        let y = &Tensor::empty(&self.window.output_shape(self.filters))?;
        match Device::current() {
            Device::Cpu => {
                let zeros = || Ok(vec![0.0; self.filters]);
                let bias =
                    bias.map_or_else(zeros, |bias| bias.values().map(|bias| bias.to_vec()))?;
                let forward =
                    if winograd::can_take(self) { winograd::forward } else { direct::forward };
                forward(self, y, &bias, if relu { 0.0 } else { f32::NEG_INFINITY })?;
            }
            Device::Cuda(gpu) if tensor_cores::can_take(&gpu, self, y)? => {
                tensor_cores::forward(&gpu, self, y, bias, relu)?;
            }
            Device::Cuda(_) => return expand::forward(self, y, bias, relu),
        }
        Ok(y.clone())
    }

    fn weight_gradient(&self, dy: &Tensor) -> Result<Tensor> {
        let flat = match Device::current() {
            Device::Cpu if winograd::can_take(self) => winograd::weight_gradient(self, dy),
            Device::Cpu => direct::weight_gradient(self, dy),
            Device::Cuda(gpu) if tensor_cores::can_take(&gpu, self, dy)? => {
                tensor_cores::weight_gradient(&gpu, self, dy)
            }
            Device::Cuda(_) => expand::weight_gradient(self, dy),
        };
        flat?.reshape(self.weight.shape())
    }

    fn input_gradient(&self, dy: &Tensor) -> Result<Tensor> {
        let Window { down, across, channels, .. } = self.window;
        let is_convolution = down.stride == 1 && across.stride == 1 && channels.is_multiple_of(4);
        let dx = Tensor::empty(self.x.shape())?;
        match Device::current() {
            Device::Cpu if winograd::can_take(self) => winograd::input_gradient(self, &dx, dy)?,
            Device::Cpu => direct::input_gradient(self, &dx, dy)?,
            Device::Cuda(gpu) if is_convolution && tensor_cores::can_take(&gpu, self, dy)? => {
                tensor_cores::input_gradient(&gpu, self, &dx, dy)?;
            }
            Device::Cuda(_) => expand::input_gradient(self, &dx, dy)?,
        }
        Ok(dx)
    }
}
