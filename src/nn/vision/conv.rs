//! The convolution layer, and its transpose.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Pair;
use crate::nn::slot::{Slot, weight_and_bias};
use crate::nn::{Init, Layer, Pass, Recipe};
use crate::tensor::Tensor;
use crate::tensor::vision::{Sliding, check_groups};

/// The settings of a convolution or a pooling that have a default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConvOptions {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stride: Option<Pair>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub padding: Option<Pair>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bias: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dilation: Option<Pair>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_padding: Option<Pair>,
}

impl ConvOptions {
    pub fn sliding(self, usual_stride: [usize; 2]) -> Sliding {
        Sliding {
            stride: self.stride.map_or(usual_stride, Pair::both),
            padding: self.padding.map_or([0, 0], Pair::both),
        }
    }

    pub fn convolve(
        self,
        x: &Tensor,
        learned: (&Tensor, Option<&Tensor>),
        relu: bool,
    ) -> Result<Tensor> {
        let dilation = self.dilation.map_or([1, 1], Pair::both);
        x.grouped_conv2d(learned, self.sliding([1, 1]), dilation, self.groups.unwrap_or(1), relu)
    }

    pub fn convolve_transposed(
        self,
        x: &Tensor,
        (weight, bias): (&Tensor, Option<&Tensor>),
    ) -> Result<Tensor> {
        let (sliding, dilation) = (self.sliding([1, 1]), self.dilation.map_or([1, 1], Pair::both));
        let extra = self.output_padding.map_or([0, 0], Pair::both);
        // A dilation allows more output padding than the stride does. Zeros after the last tap give that.
        let tail = [0, 1].map(|k| {
            if (sliding.stride[k]..dilation[k]).contains(&extra[k]) { extra[k] } else { 0 }
        });
        let (weight, extra) =
            (weight.with_gaps(dilation, tail)?, [0, 1].map(|k| extra[k] - tail[k]));
        x.conv_transpose2d((&weight, bias), sliding, extra, self.groups.unwrap_or(1))
    }

    pub(super) fn added_to(self, recipe: Recipe) -> Recipe {
        if self == Self::default() { recipe } else { recipe.with(self) }
    }
}

pub struct Conv2d {
    /// `[filters, channels / groups, height, width]`. Transposed, filters and channels change places.
    weight: Slot,
    bias: Option<Slot>,
    /// How many channels come in, and how many go out.
    sizes: [usize; 2],
    kernel: Pair,
    options: ConvOptions,
    is_transposed: bool,
}

impl Conv2d {
    /// PyTorch's default shrinks the signal so much in each layer that a stack of them starts slowly.
    pub const USUAL_INIT: Init = Init::XavierUniform;

    pub fn new(
        channels: usize,
        filters: usize,
        kernel: Pair,
        options: ConvOptions,
        init: Init,
    ) -> Result<Self> {
        Self::either(false, [channels, filters], kernel, options, init)
    }

    pub fn either(
        is_transposed: bool,
        sizes: [usize; 2],
        kernel: Pair,
        options: ConvOptions,
        init: Init,
    ) -> Result<Self> {
        let (name, groups) = (Self::name(is_transposed), options.groups.unwrap_or(1));
        check_groups(name, sizes, groups)?;
        let ([channels, filters], [height, width]) = (sizes, kernel.both());
        let (whole, split) = if is_transposed { (channels, filters) } else { (filters, channels) };
        let shape = [whole, split / groups, height, width];
        ensure!(
            !shape.contains(&0),
            "{name} needs at least one channel, one filter and a size of 1"
        );
        let weight = Slot::new(init.weight(&shape)?.channels_last()?)?;
        let bias = options
            .bias
            .unwrap_or(true)
            .then(|| Slot::new(init.bias(filters, shape[1] * height * width)?));
        Ok(Self { weight, bias: bias.transpose()?, sizes, kernel, options, is_transposed })
    }

    fn name(is_transposed: bool) -> &'static str {
        if is_transposed { "conv_transpose2d" } else { "conv2d" }
    }

    fn apply(&self, x: &Tensor, relu: bool) -> Result<Tensor> {
        let (weight, bias) = (self.weight.get(), self.bias.as_ref().map(Slot::get));
        if !self.is_transposed {
            return self.options.convolve(x, (&weight, bias.as_ref()), relu);
        }
        let y = self.options.convolve_transposed(x, (&weight, bias.as_ref()))?;
        if relu { y.relu() } else { Ok(y) }
    }
}

impl Layer for Conv2d {
    fn recipe(&self) -> Recipe {
        let recipe = Recipe::new(Self::name(self.is_transposed));
        self.options.added_to(recipe.with(self.sizes[0]).with(self.sizes[1]).with(self.kernel))
    }

    fn forward(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        self.apply(x, false)
    }

    fn forward_then_relu(&self, x: &Tensor, _: &mut Pass) -> Result<Tensor> {
        self.apply(x, true)
    }

    fn slots(&self) -> Vec<(&'static str, &Slot)> {
        weight_and_bias(&self.weight, self.bias.as_ref())
    }
}
