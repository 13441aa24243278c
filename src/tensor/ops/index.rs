//! Picking elements by positions held in another tensor.

use anyhow::{Result, ensure};
use bytemuck::Pod;

use crate::tensor::cpu::typed::with_word;
use crate::tensor::gpu::{AnyType, Args, ByValue};
use crate::tensor::{Binary, Content, DType, Device, Gaps, Tensor, cpu};

/// How the output, seen as `[outer, picks, inner]`, draws on an input `[outer, length, inner]`.
/// `Picking` in `gather.cu` is its twin.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Picking {
    picks: u32,
    length: u32,
    inner: u32,
    /// 1 if there is an index for each output element, 0 if there is one for each pick.
    index_each: u32,
}

impl Picking {
    /// Where in the input output element `place` comes from.
    fn source(self, place: usize, indices: &[i64]) -> usize {
        let [picks, length, inner] = [self.picks, self.length, self.inner].map(|n| n as usize);
        let index = indices[if self.index_each == 1 { place } else { place / inner % picks }];
        let index = if index < 0 { index + length as i64 } else { index };
        (place / inner / picks * length + index as usize) * inner + place % inner
    }

    /// How many neighbouring output elements come from neighbours in the input.
    fn run(self) -> usize {
        if self.index_each == 1 { 1 } else { self.inner.max(1) as usize }
    }

    fn gather_on_cpu<T: Pod + Send + Sync>(self, [out, x, indices]: [&Tensor; 3]) -> Result<()> {
        let (x, indices, run) = (&*x.memory::<T>()?, &*indices.memory()?, self.run());
        cpu::for_rows(&mut out.memory_mut::<T>()?, run, 1, |first, out| {
            for (k, out) in (first..).zip(out.chunks_mut(run)) {
                out.copy_from_slice(&x[self.source(k * run, indices)..][..run]);
            }
        });
        Ok(())
    }

    /// Adds each of the float `values` to the place that it would be picked from, in zeros of `shape`.
    fn scatter(self, values: &Tensor, indices: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let dtype = values.dtype.promote(DType::F32)?;
        let (values, out) =
            (values.cast(dtype)?.contiguous()?, Tensor::full_as(shape, 0.0, dtype)?);
        match Device::current() {
            Device::Cpu if dtype == DType::F32 => {
                self.scatter_on_cpu::<f32>([&out, &values, indices])?
            }
            Device::Cpu => self.scatter_on_cpu::<f64>([&out, &values, indices])?,
            Device::Cuda(gpu) => {
                let kernel =
                    if dtype == DType::F32 { "scatter_add" } else { "scatter_add_doubles" };
                let (count, [to, from, indices]) =
                    (values.numel(), [&out, &values, indices].map(AnyType));
                gpu.launch_each(
                    "gather",
                    kernel,
                    count,
                    &[&to, &from, &indices, &ByValue(self), &count],
                )?;
            }
        }
        Ok(out)
    }

    fn scatter_on_cpu<T: Pod + std::ops::AddAssign>(
        self,
        [out, values, indices]: [&Tensor; 3],
    ) -> Result<()> {
        let (indices, mut out, run) = (indices.memory()?, out.memory_mut::<T>()?, self.run());
        for (k, values) in values.memory::<T>()?.chunks(run).enumerate() {
            let targets = &mut out[self.source(k * run, &indices)..];
            targets.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value);
        }
        Ok(())
    }
}

impl Tensor {
    /// The slices at `indices` along an axis. The axis is replaced by the axes of `indices`.
    pub fn index_select(&self, axis: isize, indices: &Self) -> Result<Self> {
        let axis = self.axis(axis)?;
        indices.check_indices(self.shape()[axis], None, "index_select got index", "positions")?;
        self.take(axis, indices)
    }

    /// Like [`Self::index_select`], with indices that would pass [`Self::check_positions`].
    pub fn take(&self, axis: usize, indices: &Self) -> Result<Self> {
        let shape = [&self.shape()[..axis], indices.shape(), &self.shape()[axis + 1..]].concat();
        self.pick("index_select", axis, indices, indices.numel(), &shape, false)
    }

    /// Along axis 1, `out[i][j] = self[i][indices[i][j]]`, and likewise along any other.
    pub fn gather(&self, axis: isize, indices: &Self) -> Result<Self> {
        let axis = self.axis(axis)?;
        let agrees = |k| k == axis || indices.shape()[k] == self.shape()[k];
        ensure!(
            indices.rank() == self.rank() && (0..self.rank()).all(agrees),
            "gather along axis {axis} needs the other sizes equal, but got shapes {:?} and {:?}",
            self.shape(),
            indices.shape()
        );
        indices.check_indices(self.shape()[axis], None, "gather got index", "positions")?;
        self.pick("gather", axis, indices, indices.shape()[axis], indices.shape(), true)
    }

    /// A new last axis of `classes` values, with a 1 at each label and 0 elsewhere, as `f32`.
    pub fn one_hot(&self, classes: usize) -> Result<Self> {
        self.check_indices(classes, None, "one_hot got label", "classes")?;
        self.unsqueeze(-1)?
            .cast(DType::I64)?
            .binary(Binary::Equal, &Self::sequence(0, 1, classes)?)?
            .float()
    }

    /// A table of `length` rows of zeros, with row `k` of this matrix added to row `rows[k]`.
    pub fn add_rows_into(&self, rows: &Self, length: usize) -> Result<Self> {
        let [picks, inner] = self.dims("adding rows", "[rows, width]")?;
        let picking = Picking {
            picks: picks as u32,
            length: length as u32,
            inner: inner as u32,
            index_each: 0,
        };
        picking.scatter(self, &rows.cast(DType::I64)?.contiguous()?, &[length, inner])
    }

    /// The reverse of picking: zeros with `length` positions along an axis, to which these values are
    /// added. `indices` are in range, and give a position for each value or for each slice.
    pub fn sum_at(&self, axis: usize, indices: &Self, length: usize) -> Result<Self> {
        self.ensure_real()?;
        let (mut shape, index_each) = (self.shape().to_vec(), indices.rank() == self.rank());
        let picks = std::mem::replace(&mut shape[axis], length);
        let sizes = [picks, length, shape[axis + 1..].iter().product()].map(|n| n as u32);
        let picking = Picking {
            picks: sizes[0],
            length: sizes[1],
            inner: sizes[2],
            index_each: index_each.into(),
        };
        let (indices, own) = (indices.cast(DType::I64)?.contiguous()?, self.layout);
        if self.dtype.is_exact() {
            // Only floats can be added in place, and an f64 holds either half of an i64 exactly.
            let (whole, radix) = (self.cast(DType::I64)?, 1_i64 << 32);
            let low = whole.with_number(Binary::Remainder, radix)?;
            let high = whole.sub(&low)?.cast(DType::F64)?.with_number(Binary::Div, radix)?;
            let sum = |half: Self| picking.scatter(&half, &indices, &shape)?.cast(DType::I64);
            return sum(high)?.with_number(Binary::Mul, radix)?.add(&sum(low.cast(DType::F64)?)?);
        }
        let out = picking.scatter(&self.detach(), &indices, &shape)?;
        Ok(out.with_gradient("scatter_add", &[self], move |grad, to| {
            to.give(0, || grad.pick("gather", axis, &indices, picks, own.shape(), index_each))
        }))
    }

    /// The row-major positions of the elements that are not zero. Only the host can count them.
    pub fn nonzero(&self) -> Result<Self> {
        let mask = if self.dtype == DType::Bool { self.clone() } else { self.not()?.not()? };
        let marks = mask.content()?.bytes;
        let set = (0..).zip(marks).filter(|&(_, mark)| mark != 0);
        let positions: Vec<i64> = set.map(|(position, _)| position).collect();
        Self::from_bytes(bytemuck::cast_slice(&positions), &[positions.len()], DType::I64)
    }

    /// Overwrites the elements at the row-major `places`, which are `i64` and in range, with
    /// `values` stretched to their shape. Where a place repeats, the last value stays.
    pub fn put(&self, places: &Self, values: &Self) -> Result<()> {
        let new = values.detach().cast(self.dtype)?.expand(places.shape())?.content()?;
        let places: Vec<i64> = bytemuck::pod_collect_to_vec(&places.content()?.bytes);
        let (Content { mut bytes, mut unset }, size) = (self.content()?, self.dtype.size());
        let spans =
            || places.iter().map(|&place| place as usize * size..(place as usize + 1) * size);
        for (span, element) in spans().zip(new.bytes.chunks(size)) {
            bytes[span].copy_from_slice(element);
        }
        if !unset.is_empty() || !new.unset.is_empty() {
            let passed = spans().enumerate().filter(|(k, _)| new.unset.touches(*k, size));
            let left: Gaps = unset.without(&spans().collect());
            unset = left.iter().chain(passed.map(|(_, span)| span)).collect();
        }
        self.set_content(&Content { bytes, unset })
    }

    fn pick(
        &self,
        name: &str,
        axis: usize,
        indices: &Self,
        picks: usize,
        shape: &[usize],
        index_each: bool,
    ) -> Result<Self> {
        let (length, inner) =
            (self.shape()[axis], self.shape()[axis + 1..].iter().product::<usize>());
        let (x, indices) = (self.detach().contiguous()?, indices.cast(DType::I64)?.contiguous()?);
        let out = Self::empty_as(shape, x.dtype)?;
        let [picks, length, inner] = [picks, length, inner].map(|n| n as u32);
        let picking = Picking { picks, length, inner, index_each: index_each.into() };
        match Device::current() {
            Device::Cpu => {
                with_word!(x.dtype, Word => picking.gather_on_cpu::<Word>([&out, &x, &indices])?)
            }
            Device::Cuda(gpu) => {
                let (count, [to, from, indices]) = (out.numel(), [&out, &x, &indices].map(AnyType));
                let args: Args =
                    &[&to, &from, &x.dtype.size(), &indices, &ByValue(picking), &count];
                gpu.launch_each("gather", "gather", count, args)?;
            }
        }
        let picks = picks as usize;
        out.inherit_gaps(&[&x], |unset| {
            unset.pick(name, axis, &indices, picks, shape, index_each)
        })?;
        Ok(out.with_gradient(name, &[self], move |grad, to| {
            to.give(0, || picking.scatter(grad, &indices, x.shape()))
        }))
    }
}
