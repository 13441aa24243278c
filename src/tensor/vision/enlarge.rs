//! Making pictures larger: by interpolation, and by the transpose of a convolution.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::PICTURE_AXES;
use super::expand::{expand, fold};
use super::grouped::{by_group, check_bias, check_groups, with_bias};
use super::library::{Kind, Plan};
use super::window::{LARGEST, Sliding, Window};
use crate::tensor::{DType, Tensor};

/// The settings of PyTorch's `interpolate`. A list has one number for all axes, or one for each.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Resizing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Vec<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_factor: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub align_corners: Option<bool>,
}

impl Resizing {
    /// How many axes the mode blends along, or `None` if it takes the nearest value.
    pub fn blended_axes(&self) -> Result<Option<usize>> {
        ensure!(
            self.size.is_some() != self.scale_factor.is_some(),
            "resizing needs one of `size` and `scale_factor`"
        );
        Ok(match self.mode.as_deref().unwrap_or("nearest") {
            "nearest" if self.align_corners == Some(true) => {
                bail!("`align_corners` needs a mode that blends, such as \"bilinear\"")
            }
            "nearest" => None,
            "linear" => Some(1),
            "bilinear" => Some(2),
            "trilinear" => Some(3),
            other => bail!(
                "`mode` is \"nearest\", \"linear\", \"bilinear\" or \"trilinear\", not {other:?}"
            ),
        })
    }

    /// The new length of axis `k` of `axes`, and how many old positions lie between two new ones.
    fn along(&self, k: usize, axes: usize, old: usize) -> Result<(usize, f32)> {
        fn pick<T: Copy>(all: &[T], k: usize, axes: usize) -> Result<T> {
            ensure!([1, axes].contains(&all.len()), "{} sizes do not fit {axes} axes", all.len());
            Ok(all[k % all.len()])
        }
        let factor = self.scale_factor.as_ref().map(|all| pick(all, k, axes)).transpose()?;
        let new = match factor {
            Some(factor) => (old as f64 * factor) as usize,
            None => pick(self.size.as_deref().unwrap_or_default(), k, axes)?,
        };
        ensure!((1..=LARGEST).contains(&new), "a new size is from 1 to {LARGEST}, not {new}");
        Ok(match factor {
            _ if self.align_corners == Some(true) => {
                (new, (old - 1) as f32 / (new - 1).max(1) as f32)
            }
            Some(factor) => (new, factor.recip() as f32),
            None => (new, old as f32 / new as f32),
        })
    }
}

impl Tensor {
    /// Resizes the axes that follow the examples and the channels, one axis at a time.
    pub fn interpolate(&self, how: &Resizing) -> Result<Self> {
        let (blended, rank) = (how.blended_axes()?, self.rank());
        let axes = rank.saturating_sub(2);
        ensure!(
            axes > 0 && self.numel() > 0 && blended.is_none_or(|count| count == axes),
            "this mode resizes a tensor of examples, channels and {} more axes, not of shape {:?}",
            blended.map_or("1 or".into(), |count| count.to_string()),
            self.shape()
        );
        let mut x = self.permute(&Vec::from_iter([0].into_iter().chain(2..rank).chain([1])))?;
        for axis in (1..=axes).rev() {
            let old = x.shape()[axis];
            let (new, step) = how.along(axis - 1, axes, old)?;
            x = match blended {
                _ if new == old => x,
                None => nearest(&x, axis, new, step)?,
                Some(_) => blend(&x, axis, new, step, how.align_corners == Some(true))?,
            };
        }
        x.permute(&Vec::from_iter([0, rank - 1].into_iter().chain(1..=axes)))
    }

    /// Each pixel adds a copy of the filters, scaled by its channels, to the output. That is how a
    /// convolution's gradient reaches its input.
    pub fn conv_transpose2d(
        &self,
        (weight, bias): (&Self, Option<&Self>),
        sliding: Sliding,
        extra: [usize; 2],
        groups: usize,
    ) -> Result<Self> {
        const NAME: &str = "conv_transpose2d";
        let ([images, channels, height, width], shape) =
            (self.dims(NAME, PICTURE_AXES)?, self.shape());
        let [rows, filters, down, across] =
            weight.dims(NAME, "[channels, filters / groups, height, width] for its weight")?;
        ensure!(self.numel() > 0 && weight.numel() > 0, "{NAME} got an empty tensor");
        ensure!(
            rows == channels,
            "{NAME} has a weight for {rows} channels, but got shape {shape:?}"
        );
        check_groups(NAME, [channels; 2], groups)?;
        let (Sliding { stride, padding }, kernel) = (sliding, [down, across]);
        let side = |k: usize, old: usize| {
            ensure!(
                extra[k] < stride[k],
                "{NAME} needs a stride or a dilation above its `output_padding`"
            );
            let full = (old - 1)
                .saturating_mul(stride[k])
                .saturating_add(extra[k])
                .saturating_add(kernel[k]);
            let left = full.checked_sub(padding[k].saturating_mul(2)).filter(|&left| left > 0);
            left.with_context(|| {
                format!("a padding of {} leaves nothing of {full} pixels", padding[k])
            })
        };
        let size = [images, side(0, height)?, side(1, width)?, filters];
        let output = self.zero()?.expand(&[images, filters * groups, size[1], size[2]])?;
        let window = Window::new(NAME, &output, kernel, sliding)?;
        let kind = Kind { groups, is_transposed: true, ..Kind::USUAL };
        if let Some(plan) = Plan::new(window, weight, kind)? {
            check_bias(NAME, bias, window.channels)?;
            return self.convolved((weight, bias), window, Some(plan), false);
        }
        let y = by_group(self, weight, groups, |x, weight| {
            let y = Self::empty(&size)?;
            let window = Window::new(NAME, &y.by_channel()?, kernel, sliding)?;
            let pixels = x.float()?.permute(&[0, 2, 3, 1])?.flatten(0, 2)?;
            let by_tap = weight.float()?.permute(&[0, 2, 3, 1])?.flatten(1, 3)?;
            let copies = pixels.matmul(&by_tap)?.contiguous()?;
            fold(&y, &copies.detach(), window)?;
            let y = y.with_gradient("fold", &[&copies], move |grad, to| {
                to.give(0, || expand(&grad.contiguous()?, window))
            });
            y.by_channel()
        })?;
        with_bias(NAME, y, bias)
    }
}

fn nearest(x: &Tensor, axis: usize, new: usize, step: f32) -> Result<Tensor> {
    let old = x.shape()[axis];
    let sources = (0..new).map(|k| ((k as f32 * step) as usize).min(old - 1));
    // A repeat needs no table of positions, and its gradient is a plain sum.
    if new.is_multiple_of(old) && sources.clone().eq((0..new).map(|k| k / (new / old))) {
        return x.repeat_each(axis, new / old);
    }
    x.take(axis, &Tensor::from_numbers(sources.map(|k| k as i64), &[new], DType::I64)?)
}

/// Mixes the two old values between which each new one lies. Unless `are_corners_aligned`, a value
/// stands for the middle of its pixel.
fn blend(
    x: &Tensor,
    axis: usize,
    new: usize,
    step: f32,
    are_corners_aligned: bool,
) -> Result<Tensor> {
    let (last, half) = (x.shape()[axis] as i64 - 1, if are_corners_aligned { 0.0 } else { 0.5 });
    let places = (0..new).map(|k| ((k as f32 + half) * step - half).max(0.0));
    let mut shape = vec![1; x.rank() - axis];
    shape[0] = new;
    let share = Tensor::from_vec(Vec::from_iter(places.clone().map(f32::fract)), &shape)?;
    x.widened(|x| {
        let neighbour = |offset: i64| {
            let sources = places.clone().map(|place| (place as i64 + offset).min(last));
            x.take(axis, &Tensor::from_numbers(sources, &[new], DType::I64)?)
        };
        neighbour(0)?.mul(&share.affine(-1.0, 1.0)?)?.add(&neighbour(1)?.mul(&share)?)
    })
}
