//! Convolution along a sentence or a signal.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::nn::{Init, Layer, Pass, Recipe};
use crate::tensor::Tensor;
use crate::tensor::sequence::Filters;
use crate::tensor::vision::{Sliding, check_groups, dilated};

/// The settings of a 1-D convolution that differ from the usual.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Conv1dOptions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stride: Option<usize>,
    /// With none, the filters are centred.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub padding: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dilation: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bias: Option<bool>,
}

impl Conv1dOptions {
    /// The stride, the dilation and the number of groups.
    fn counts(self) -> Result<[usize; 3]> {
        let counts = [self.stride, self.dilation, self.groups].map(|count| count.unwrap_or(1));
        ensure!(!counts.contains(&0), "conv1d needs a stride, a dilation and groups of 1 or more");
        Ok(counts)
    }

    /// Convolves `[examples, channels, length]`, as pictures that are one pixel high.
    pub fn convolve(self, x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let [examples, channels, length] = x.dims("conv1d", "[examples, channels, length]")?;
        let shape @ [filters, each, width] =
            weight.dims("conv1d", "[filters, channels / groups, width] for its weight")?;
        let [stride, dilation, groups] = self.counts()?;
        check_groups("conv1d", [channels, filters], groups)?;
        ensure!(
            each == channels / groups,
            "conv1d got {channels} channels, but a weight of shape {shape:?} and groups={groups}"
        );
        let [_, span] = dilated([1, width], [1, dilation])?;
        let padding = self.padding.unwrap_or((span - 1) / 2);
        // An even span has no middle, and reaches one further to the right.
        let extra = usize::from(self.padding.is_none() && span.is_multiple_of(2));
        ensure!(
            span <= padding.saturating_mul(2).saturating_add(length + extra),
            "conv1d cannot fit filters that span {span} positions on a length of {length}"
        );
        let x = match extra {
            0 => x.clone(),
            _ => Tensor::cat(&[x.t()?, Tensor::zeros(&[examples, 1, channels])?], 1)?.t()?,
        };
        let (x, weight) = (x.unsqueeze(2)?, weight.unsqueeze(2)?);
        let sliding = Sliding { stride: [1, stride], padding: [0, padding] };
        let y = x.grouped_conv2d((&weight, bias), sliding, [1, dilation], groups, false);
        y.context("conv1d runs as a conv2d")?.squeeze(Some(2))
    }
}

/// Banks of filters of different widths, with their outputs side by side.
pub struct Conv1d {
    /// The weight and the bias of each.
    banks: Vec<(Tensor, Option<Tensor>)>,
    features: usize,
    options: Conv1dOptions,
}

impl Conv1d {
    pub fn new(features: usize, filters: usize, widths: &[usize]) -> Result<Self> {
        Self::with_options(features, filters, widths, Conv1dOptions::default())
    }

    pub fn with_options(
        features: usize,
        filters: usize,
        widths: &[usize],
        options: Conv1dOptions,
    ) -> Result<Self> {
        ensure!(
            features > 0 && filters > 0 && !widths.is_empty() && !widths.contains(&0),
            "conv1d needs at least one feature and one filter, and widths of 1 or more"
        );
        ensure!(
            options.padding.is_none() || widths.len() == 1,
            "with a `padding`, conv1d takes one width: several would give outputs of different lengths"
        );
        let [_, _, groups] = options.counts()?;
        check_groups("conv1d", [features, filters], groups)?;
        let bank = |&width: &usize| {
            // PyTorch's shape, but lying in memory word by word, as the windows of a sentence do.
            let values = Init::Uniform.weight(&[filters, features / groups, width])?;
            let weight = values.t()?.contiguous()?.t()?.param()?;
            let bias = || Init::Uniform.bias(filters, features / groups * width)?.param();
            Ok((weight, options.bias.unwrap_or(true).then(bias).transpose()?))
        };
        Ok(Self { banks: widths.iter().map(bank).collect::<Result<_>>()?, features, options })
    }

    fn is_usual(&self) -> bool {
        self.options == Conv1dOptions::default()
    }
}

impl Layer for Conv1d {
    fn recipe(&self) -> Recipe {
        let widths = Vec::from_iter(self.banks.iter().map(|(weight, _)| weight.shape()[2]));
        let filters = self.banks[0].0.shape()[0];
        let recipe = Recipe::new("conv1d").with(self.features).with(filters).with(widths);
        if self.is_usual() { recipe } else { recipe.with(self.options) }
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        if self.is_usual() {
            let banks = self.banks.iter().cloned();
            let banks = banks.filter_map(|(weight, bias)| Some(Filters { weight, bias: bias? }));
            return x.conv1d(&Vec::from_iter(banks), pass.lengths.as_ref());
        }
        let (shape, features) = (x.shape(), self.features);
        ensure!(
            shape.len() == 3 && shape[2] == features,
            "this conv1d takes [sentences, words, {features}], not shape {shape:?}\n\
             help: `x.mT` turns PyTorch's [examples, channels, length] into that"
        );
        let signals = pass.without_padding(x)?.t()?;
        let outputs = (self.banks.iter())
            .map(|(weight, bias)| self.options.convolve(&signals, weight, bias.as_ref())?.t());
        let y = match &outputs.collect::<Result<Vec<_>>>()?[..] {
            [only] => only.clone(),
            several => Tensor::cat(several, 2)?,
        };
        // All the layers of a pass share its lengths, also those that read `x` after this one.
        ensure!(
            pass.lengths.is_none() || (self.options.stride.is_none() && y.shape()[1] == shape[1]),
            "this conv1d changes the sentences' lengths, which the layers after it go by\n\
             help: leave out its `stride` and `padding`, or the embedding's `padding_idx`"
        );
        pass.without_padding(&y)
    }

    /// One bank is named as a `Conv1d` is in PyTorch, and several as a `ModuleList` of them.
    fn tensors(&self) -> Vec<(String, Tensor)> {
        let named = self.banks.iter().cloned().enumerate().flat_map(|(k, (weight, bias))| {
            let prefix = if self.banks.len() > 1 { format!("{k}.") } else { String::new() };
            let bias = bias.map(|bias| (format!("{prefix}bias"), bias));
            [(format!("{prefix}weight"), weight)].into_iter().chain(bias)
        });
        named.collect()
    }
}
