//! Sums, means and extremes along axes.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use super::typed::{self, complex};
use crate::cuda::LaunchShape;
use crate::tensor::cpu::{self, math};
use crate::tensor::gpu::{AnyType, Args};
use crate::tensor::{Binary, DType, Device, Tensor, Unary, fusion};

/// Fewer rows than this cannot keep a device busy, so long ones are folded in pieces.
const FEW_ROWS: usize = 64;
const LONG_ROW: usize = 16_384;
const PIECES: RangeInclusive<usize> = 256..=8192;
const ENOUGH_PIECES: usize = 256;

/// In the order of `Reduction` in `reduce.cu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Max,
    Min,
    /// The first position of the largest value.
    ArgMax,
    ArgMin,
}

/// Any reduction sees its input as `[outer, length, inner]`, and removes the middle.
#[derive(Clone, Copy)]
pub struct Extent {
    pub outer: usize,
    pub length: usize,
    pub inner: usize,
}

impl Reduction {
    pub fn name(self) -> &'static str {
        ["sum", "max", "min", "argmax", "argmin"][self as usize]
    }

    pub(super) fn finds_position(self) -> bool {
        matches!(self, Self::ArgMax | Self::ArgMin)
    }

    /// The type of its result. As in PyTorch, integers and truth values add up in 64 bits.
    pub fn result_type(self, input: DType) -> DType {
        let counts = self == Self::Sum && input.is_exact() && input != DType::U64;
        if counts || self.finds_position() { DType::I64 } else { input }
    }

    fn on_cpu(self, out: &Tensor, x: &[f32], extent: Extent) -> Result<()> {
        if self.finds_position() {
            let sign = if self == Self::ArgMax { 1.0 } else { -1.0 };
            positions(&mut out.memory_mut()?, x, extent, sign);
            return Ok(());
        }
        let out = &mut *out.values_mut()?;
        match self {
            Self::Sum if extent.inner == 1 => along_rows(out, x, extent.length, math::sum),
            Self::Sum => down_columns(out, x, extent, 0.0, |a, b| a + b),
            Self::Max if extent.inner == 1 => along_rows(out, x, extent.length, math::max),
            Self::Max => down_columns(out, x, extent, f32::NEG_INFINITY, math::larger),
            _ => down_columns(out, x, extent, f32::INFINITY, math::smaller),
        }
        Ok(())
    }

    /// The pending result along one axis, or over everything, if this can wait. Its shape is the
    /// result's, but for axes of size 1.
    fn defer(self, x: &Tensor, axis: Option<usize>) -> Result<Option<Tensor>> {
        if self.finds_position() || x.dtype != DType::F32 || !fusion::waits(&[x], x.numel()) {
            return Ok(None);
        }
        // Pieces that end where the axes do keep what was stretched along those simple.
        let mut seams = vec![1];
        let (x, axis) = match axis {
            Some(axis) => (x.detach(), axis),
            None => {
                let ordered = x.detach().permute(&x.layout.memory_order())?;
                ordered
                    .shape()
                    .iter()
                    .rev()
                    .for_each(|size| seams.push(seams[seams.len() - 1] * size));
                (fusion::fused(|| ordered.reshape(&[x.numel()]))?, 0)
            }
        };
        let (shape, length) = (x.shape(), x.shape()[axis]);
        let rows = x.numel() / length;
        if length <= LONG_ROW || rows >= FEW_ROWS || axis + 1 < x.rank() && x.strides()[axis] > 1 {
            return if length > 1 { fusion::reduction(self, &x, axis) } else { Ok(None) };
        }
        let short =
            *PIECES.start()..=(x.numel() / ENOUGH_PIECES).clamp(*PIECES.start(), *PIECES.end());
        let seams = seams.into_iter().rev().filter(|seam| short.contains(seam));
        let piece = seams
            .chain(short.clone().rev())
            .chain(PIECES)
            .find(|&piece| length.is_multiple_of(piece));
        match piece.filter(|_| x.is_contiguous() && axis + 1 == x.rank()) {
            Some(piece) => {
                let pieces = x.reshape(&[rows, shape[axis] / piece, piece])?;
                fusion::reduction(self, &pieces, 2)?
                    .map_or(Ok(None), |parts| self.defer(&parts, Some(1)))
            }
            None => Ok(None),
        }
    }

    /// Reduces a contiguous tensor to one of `shape` and `dtype`.
    fn apply(self, x: &Tensor, extent: Extent, shape: &[usize], dtype: DType) -> Result<Tensor> {
        let Extent { outer, length, inner } = extent;
        let Device::Cuda(gpu) = Device::current() else {
            let out = Tensor::empty_as(shape, dtype)?;
            match x.dtype {
                DType::F32 => self.on_cpu(&out, &x.values()?, extent)?,
                _ => typed::reduce::on_cpu(self, &out, x, extent)?,
            }
            return Ok(out);
        };
        // A block is `across` neighbouring outputs wide, and `down` threads share each one.
        let across = inner.next_power_of_two().min(32);
        let down = length.div_ceil(4).next_power_of_two().min(512 / across);
        let blocks = outer * inner.div_ceil(across);
        // Too few blocks would leave the card idle, so a long axis is cut into parts first.
        let splits = !self.finds_position() && blocks < 512 && length > down * 64;
        let parts = if splits { (length / (down * 16)).min(1024 / blocks.max(1)) } else { 1 };
        let out = match dtype {
            _ if !splits => Tensor::empty_as(shape, dtype)?,
            // Partial sums are not rounded to 16 bits.
            DType::F16 | DType::BF16 => Tensor::empty_as(&[outer, parts, inner], DType::F64)?,
            _ => Tensor::empty_as(&[outer, parts, inner], dtype)?,
        };
        let launch =
            LaunchShape::new([blocks as u32, parts as u32, 1], [across as u32, down as u32, 1]);
        let (to, how) = (&AnyType(&out), &(self as u32));
        if x.dtype == DType::F32 {
            let kernel = if self.finds_position() { "reduce_to_position" } else { "reduce" };
            gpu.launch("reduce", kernel, launch, &[to, x, how, &length, &inner])?;
        } else {
            let args: Args = &[to, &out.dtype, &AnyType(x), &x.dtype, how, &length, &inner];
            gpu.launch("typed/reduce", "reduce", launch, args)?;
        }
        if splits {
            self.apply(&out, Extent { length: parts, ..extent }, shape, dtype)
        } else {
            Ok(out)
        }
    }
}

fn along_rows(out: &mut [f32], x: &[f32], length: usize, reduce: impl Fn(&[f32]) -> f32 + Sync) {
    cpu::for_rows(
        out,
        1,
        length,
        #[inline(always)]
        |first, out| {
            for (row, out) in out.iter_mut().enumerate() {
                *out = reduce(&x[(first + row) * length..][..length]);
            }
        },
    );
}

fn down_columns(
    out: &mut [f32],
    x: &[f32],
    Extent { length, inner, .. }: Extent,
    start: f32,
    combine: impl Fn(f32, f32) -> f32 + Sync,
) {
    // Rows are combined in groups, so that a long sum does not swallow its late terms.
    const GROUP: usize = 256;
    cpu::for_rows(
        out,
        inner,
        length,
        #[inline(always)]
        |first, out| {
            let mut partial = vec![start; inner];
            for (slab, out) in out.chunks_mut(inner).enumerate() {
                out.fill(start);
                let slab = &x[(first + slab) * length * inner..][..length * inner];
                for group in slab.chunks(GROUP * inner) {
                    partial.fill(start);
                    for row in group.chunks(inner) {
                        partial.iter_mut().zip(row).for_each(|(p, &x)| *p = combine(*p, x));
                    }
                    out.iter_mut().zip(&partial).for_each(|(out, &p)| *out = combine(*out, p));
                }
            }
        },
    );
}

/// The first position of the largest `sign * x`, where NaN counts as largest.
fn positions(out: &mut [i64], x: &[f32], Extent { length, inner, .. }: Extent, sign: f32) {
    cpu::for_rows(out, 1, length, |first, out| {
        for (place, out) in (first..).zip(out) {
            let at = |k: usize| sign * x[(place / inner * length + k) * inner + place % inner];
            let mut best = (0, at(0));
            for (k, value) in (1..length).map(|k| (k, at(k))) {
                if value > best.1 || (value.is_nan() && !best.1.is_nan()) {
                    best = (k, value);
                }
            }
            *out = best.0 as i64;
        }
    });
}

impl Tensor {
    /// Reduces along one axis, or over everything. With `keepdim`, reduced axes stay, at size 1.
    pub fn reduce(&self, how: Reduction, axis: Option<isize>, keepdim: bool) -> Result<Self> {
        if self.dtype == DType::Complex && how == Reduction::Sum {
            return complex::each_part(self, |part| part.reduce(how, axis, keepdim));
        }
        self.ensure_real()?;
        let shape = self.shape();
        let axes = match axis {
            Some(axis) => self.axis(axis).map(|axis| axis..axis + 1)?,
            None => 0..self.rank(),
        };
        let (before, after) = (&shape[..axes.start], &shape[axes.end..]);
        let [outer, length, inner] =
            [before, &shape[axes.clone()], after].map(|sizes| sizes.iter().product());
        ensure!(
            length > 0 || how == Reduction::Sum,
            "{} has no values to choose from in shape {shape:?}",
            how.name()
        );
        let kept = [before, &vec![1; axes.len()], after].concat();
        let out_shape = if keepdim { kept.clone() } else { [before, after].concat() };
        let out = match how.defer(self, axis.map(|_| axes.start))? {
            Some(pending) => pending.reshape(&out_shape)?,
            None => {
                let (x, extent) = (self.detach().contiguous()?, Extent { outer, length, inner });
                let out = how.apply(&x, extent, &out_shape, how.result_type(x.dtype))?;
                out.inherit_gaps(&[&x], |unset| unset.reduce(Reduction::Sum, axis, keepdim))?;
                out
            }
        };
        let contest = (how != Reduction::Sum).then(|| (self.detach(), out.clone()));
        Ok(out.with_gradient(how.name(), &[self], move |grad, to| {
            let whole = to.layout(0);
            to.give(0, || {
                let grad = grad.reshape(&kept)?;
                let Some((x, out)) = &contest else { return grad.expand(whole.shape()) };
                // Equal winners share the gradient.
                let winners = x.binary(Binary::Equal, &out.reshape(&kept)?)?;
                let count = winners.float()?.reduce(Reduction::Sum, axis, true)?;
                grad.div(&count)?.keep(&winners)
            })
        }))
    }

    pub fn sum(&self) -> Result<Self> {
        self.reduce(Reduction::Sum, None, false)
    }

    pub fn mean(&self) -> Result<Self> {
        self.mean_along(None, false)
    }

    pub fn mean_along(&self, axis: Option<isize>, keepdim: bool) -> Result<Self> {
        match self.dtype {
            DType::F32 | DType::F64 => {}
            DType::Complex => {
                return complex::each_part(self, |part| part.mean_along(axis, keepdim));
            }
            // Their sum may not fit their type.
            DType::F16 | DType::BF16 => return self.through_f32(|x| x.mean_along(axis, keepdim)),
            DType::I64 | DType::U64 => {
                return self.cast(DType::F64)?.mean_along(axis, keepdim)?.float();
            }
            _ => {
                let sum = self.reduce(Reduction::Sum, axis, keepdim)?.cast(DType::F64)?;
                return sum.with_number(Binary::Div, self.count_along(axis)?)?.float();
            }
        }
        let sum = fusion::beside(self, || self.detach().reduce(Reduction::Sum, axis, true))?;
        let count = self.count_along(axis)? as f64;
        let (shape, kept) = (self.shape().to_vec(), sum.shape().to_vec());
        let mean = sum.with_number(Binary::Div, count)?;
        let mean = if keepdim { mean } else { mean.squeeze(axis)? };
        Ok(mean.with_gradient("mean", &[self], move |grad, to| {
            to.give(0, || {
                grad.with_number(Binary::Mul, 1.0 / count)?.reshape(&kept)?.expand(&shape)
            })
        }))
    }

    /// The squared distances from the mean, summed and divided by `correction` less than the count.
    pub fn var_along(&self, axis: Option<isize>, keepdim: bool, correction: f32) -> Result<Self> {
        self.ensure_real()?;
        if !matches!(self.dtype, DType::F32 | DType::F64) {
            let variance = self.cast(DType::F64)?.var_along(axis, keepdim, correction)?;
            return variance.cast(self.dtype.with_fractions());
        }
        let squares = self.sub(&self.mean_along(axis, true)?)?.powf(2.0)?;
        let scale = 1.0 / (self.count_along(axis)? as f64 - f64::from(correction)).max(0.0);
        squares.reduce(Reduction::Sum, axis, keepdim)?.with_number(Binary::Mul, scale)
    }

    /// The root of the variance. Where that is zero, so is the gradient.
    pub fn std_along(&self, axis: Option<isize>, keepdim: bool, correction: f32) -> Result<Self> {
        self.var_along(axis, keepdim, correction)?.unary(Unary::AbsPow(0.5))
    }

    /// The `p`-th root of the sum of `|x|ᵖ`, or its limit. An element of zero gets no gradient.
    pub fn norm_along(&self, axis: Option<isize>, keepdim: bool, p: f64) -> Result<Self> {
        match self.dtype {
            DType::F32 | DType::F64 => {}
            DType::Complex => return self.unary(Unary::Abs)?.norm_along(axis, keepdim, p),
            _ => return self.through_f32(|x| x.norm_along(axis, keepdim, p)),
        }
        let sum = |terms: Self| terms.reduce(Reduction::Sum, axis, keepdim);
        match p {
            0.0 => sum(self.unary(Unary::Sign)?.unary(Unary::Abs)?),
            1.0 => sum(self.unary(Unary::Abs)?),
            2.0 => sum(self.powf(2.0)?)?.unary(Unary::AbsPow(0.5)),
            f64::INFINITY => self.unary(Unary::Abs)?.reduce(Reduction::Max, axis, keepdim),
            f64::NEG_INFINITY => self.unary(Unary::Abs)?.reduce(Reduction::Min, axis, keepdim),
            _ => sum(self.unary(Unary::AbsPow(p))?)?.unary(Unary::AbsPow(1.0 / p)),
        }
    }

    pub fn argmax(&self, axis: isize) -> Result<Self> {
        self.reduce(Reduction::ArgMax, Some(axis), false)
    }

    /// Undoes broadcasting from `shape`, by summing along every axis that was stretched.
    pub fn sum_to(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        let padded = [&vec![1; self.rank() - shape.len()], shape].concat();
        // In memory order, neighbouring axes that are both summed can be summed as one.
        let mut order = self.layout.memory_order();
        let real = order.iter().filter(|&&axis| self.shape()[axis] != 1);
        let is_summed = Vec::from_iter(real.map(|&axis| padded[axis] == 1));
        // A fused loop can take them all as one, wherever they lie.
        if is_summed.chunk_by(PartialEq::eq).filter(|run| run[0]).count() > 1
            && fusion::waits(&[self], self.numel())
        {
            order.sort_by_key(|&axis| padded[axis] != 1);
        }
        let mut groups: Vec<(bool, usize)> = Vec::new();
        for &axis in order.iter().filter(|&&axis| self.shape()[axis] != 1) {
            let (summed, size) = (padded[axis] == 1, self.shape()[axis]);
            match groups.last_mut() {
                Some(group) if group.0 == summed => group.1 *= size,
                _ => groups.push((summed, size)),
            }
        }
        let sizes: Vec<usize> = groups.iter().map(|group| group.1).collect();
        let mut sum = self.permute(&order)?.reshape(&sizes)?;
        for (axis, _) in groups.iter().enumerate().filter(|(_, group)| group.0) {
            sum = sum.reduce(Reduction::Sum, Some(axis as isize), true)?;
        }
        let in_order: Vec<usize> = order.iter().map(|&axis| padded[axis]).collect();
        sum.reshape(&in_order)?.permute(&crate::tensor::layout::inverse(&order))?.reshape(shape)
    }

    fn count_along(&self, axis: Option<isize>) -> Result<usize> {
        axis.map_or(Ok(self.numel()), |axis| Ok(self.shape()[self.axis(axis)?]))
    }
}
