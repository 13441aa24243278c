//! Large convolutions by cuDNN, where that is installed. It also takes bf16, groups and dilation.

use std::rc::Rc;

use anyhow::{Result, bail};

use super::PICTURE_AXES;
use super::conv::Convolution;
use super::window::{Axis, Window};
use crate::cuda::{ConvolutionShape, Derivative};
use crate::tensor::gpu::Accelerator;
use crate::tensor::{DType, Device, Tensor, fusion, precision, profile};

/// With fewer multiplications than this in TF32, our own kernels do as well, and cuDNN need not be
/// loaded. It pays sooner where its tiles are full, and for what our kernels lack.
const WORTH_IT: usize = 1 << 31;
const WORTH_IT_WHEN_WIDE: usize = 1 << 28;
const WORTH_IT_IN_BF16: usize = 1 << 26;
const WORTH_IT_IF_UNUSUAL: usize = 1 << 22;
/// Channels, in and out.
const WIDE: usize = 64;

/// What sets a convolution apart from the usual one.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub dilation: [usize; 2],
    pub groups: usize,
    /// Whether it goes from a window's output to its input.
    pub is_transposed: bool,
}

impl Kind {
    pub const USUAL: Self = Self { dilation: [1, 1], groups: 1, is_transposed: false };
}

/// A convolution that cuDNN has said it can do.
pub struct Plan {
    shape: ConvolutionShape,
    is_transposed: bool,
    /// The bytes of workspace for each [`Derivative`].
    workspaces: [usize; 3],
}

impl Plan {
    /// The window spans all of a dilated filter.
    pub fn new(window: Window, weight: &Tensor, kind: Kind) -> Result<Option<Self>> {
        let Device::Cuda(gpu) = Device::current() else { return Ok(None) };
        let (Window { images, channels, down, across }, is_bf16) = (window, precision::is_bf16());
        let [filters, _, height, width] = weight.dims("conv2d", PICTURE_AXES)?;
        let least = match channels.min(filters) {
            _ if kind != Kind::USUAL => WORTH_IT_IF_UNUSUAL,
            _ if is_bf16 => WORTH_IT_IN_BF16,
            WIDE.. => WORTH_IT_WHEN_WIDE,
            _ => WORTH_IT,
        };
        let is_large = (images * window.places()).saturating_mul(weight.numel()) >= least;
        if !(is_large && gpu.has_tensor_cores() && (channels | filters).is_multiple_of(8)) {
            return Ok(None);
        }
        let (Kind { dilation, groups, is_transposed }, kernel) = (kind, [height, width]);
        let both = |of: fn(Axis) -> usize| [of(down), of(across)];
        let shape = ConvolutionShape {
            images,
            channels,
            filters,
            size: both(|axis| axis.size),
            out_size: both(|axis| axis.out_size),
            kernel,
            stride: both(|axis| axis.stride),
            padding: both(|axis| axis.padding),
            dilation,
            groups,
            is_bf16,
        };
        Ok(gpu.plan_convolution(shape)?.map(|workspaces| Self { shape, is_transposed, workspaces }))
    }

    /// The type that it takes its tensors in.
    fn dtype(&self) -> DType {
        if self.shape.is_bf16 { DType::BF16 } else { DType::F32 }
    }

    /// The output, or a gradient given the output's, as `f32`.
    pub fn run(&self, of: &Convolution, which: Derivative, dy: Option<&Tensor>) -> Result<Tensor> {
        let Device::Cuda(gpu) = Device::current() else {
            bail!("this convolution was done by cuDNN, so its gradient needs the GPU too");
        };
        let (which, [a, b]) = match (which, dy, self.is_transposed) {
            (Derivative::Input, Some(dy), false) => (which, [&of.weight, dy]),
            (Derivative::Input, Some(dy), true) => (Derivative::None, [dy, &of.weight]),
            (Derivative::Weight, Some(dy), false) => (which, [&of.x, dy]),
            (Derivative::Weight, Some(dy), true) => (which, [dy, &of.x]),
            (.., false) => (which, [&of.x, &of.weight]),
            (.., true) => (Derivative::Input, [&of.weight, &of.x]),
        };
        let shape = match which {
            Derivative::None => &of.window.output_shape(of.filters),
            Derivative::Input => &of.window.input_shape(),
            Derivative::Weight => of.weight.shape(),
        };
        let out = Tensor::empty_as(shape, self.dtype())?;
        self.launch(&gpu, which, [a, b, &out])?;
        fusion::fused(|| out.float())
    }

    fn launch(
        &self,
        gpu: &Rc<Accelerator>,
        which: Derivative,
        tensors: [&Tensor; 3],
    ) -> Result<()> {
        let [a, b, out] = tensors.map(|tensor| tensor.address_to_read(gpu));
        let workspace = Tensor::empty_as(&[self.workspaces[which as usize]], DType::U8)?;
        let addresses = [a?, b?, out?, workspace.address_to_read(gpu)?];
        let entry = || profile::Entry {
            what: format!(
                "{} cuDNN {}",
                self.dtype(),
                ["conv2d", "input gradient", "weight gradient"][which as usize]
            ),
            size: format!(
                "{}→{} at {}×{}",
                self.shape.channels, self.shape.filters, self.shape.size[0], self.shape.size[1]
            ),
            bytes: tensors.iter().map(|tensor| tensor.byte_span().len()).sum(),
            source: None,
            seconds: 0.0,
        };
        profile::note(entry, || gpu.convolve(self.shape, which, addresses))
    }
}
