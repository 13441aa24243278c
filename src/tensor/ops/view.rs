//! Other views of the same memory: reshaping, reordering axes, slicing and stretching.

use anyhow::{Context, Result, ensure};

use crate::tensor::Tensor;
use crate::tensor::layout::{Layout, inverse};
use crate::tensor::slices::Slice;

impl Tensor {
    /// The same values in row-major order under another shape. Copies only if it must.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let count = Layout::contiguous(shape)?.numel();
        ensure!(
            count == self.numel(),
            "reshape cannot turn shape {:?} ({} values) into {shape:?} ({count} values)",
            self.shape(),
            self.numel()
        );
        if shape == self.shape() {
            return Ok(self.clone());
        }
        let Some(layout) = self.layout.reshaped(shape)? else {
            return self.contiguous()?.reshape(shape);
        };
        let before = self.layout;
        Ok(self.with_layout(layout).with_gradient("reshape", &[self], move |grad, to| {
            to.give(0, || grad.reshape(before.shape()))
        }))
    }

    /// Like [`Self::reshape`], where one size may be -1 for "whatever is left".
    pub fn view(&self, shape: &[i64]) -> Result<Self> {
        let unknown = shape.iter().filter(|&&size| size == -1).count();
        ensure!(
            unknown <= 1 && shape.iter().all(|&size| size >= -1),
            "{shape:?} is not a shape: sizes are 0 or more, and at most one may be -1"
        );
        let sizes = shape.iter().filter_map(|&size| usize::try_from(size).ok());
        let known = sizes.fold(1, usize::saturating_mul);
        ensure!(
            unknown == 0 || (known > 0 && self.numel().is_multiple_of(known)),
            "reshape cannot turn shape {:?} ({} values) into {shape:?}",
            self.shape(),
            self.numel()
        );
        let size = |&size: &i64| usize::try_from(size).unwrap_or_else(|_| self.numel() / known);
        self.reshape(&shape.iter().map(size).collect::<Vec<_>>())
    }

    /// Merges the axes from `start` to `end`, both included.
    pub fn flatten(&self, start: isize, end: isize) -> Result<Self> {
        if self.rank() == 0 {
            return self.reshape(&[1]);
        }
        let (start, end, shape) = (self.axis(start)?, self.axis(end)?, self.shape());
        ensure!(start <= end, "flatten needs its first axis, {start}, before its last, {end}");
        let merged = shape[start..=end].iter().product();
        self.reshape(&[&shape[..start], &[merged], &shape[end + 1..]].concat())
    }

    /// Splits an axis into axes of these sizes, of which one may be -1.
    pub fn unflatten(&self, axis: isize, sizes: &[i64]) -> Result<Self> {
        let (at, shape) = (self.axis(axis)?, self.shape());
        let mut wanted = Vec::from_iter(shape.iter().map(|&size| size as i64));
        wanted.splice(at..=at, sizes.iter().copied());
        self.view(&wanted)
            .with_context(|| format!("unflatten cannot split axis {axis} into {sizes:?}"))
    }

    /// Adds an axis of size 1.
    pub fn unsqueeze(&self, axis: isize) -> Result<Self> {
        let places = self.rank() as isize + 1;
        ensure!(
            (-places..places).contains(&axis),
            "a tensor of shape {:?} has no place {axis} for a new axis",
            self.shape()
        );
        let mut shape = self.shape().to_vec();
        shape.insert(axis.rem_euclid(places) as usize, 1);
        self.reshape(&shape)
    }

    /// Drops one axis, or all, where the size is 1.
    pub fn squeeze(&self, axis: Option<isize>) -> Result<Self> {
        let only = axis.map(|axis| self.axis(axis)).transpose()?;
        let kept = |&(axis, &size): &(usize, &usize)| size != 1 || only.is_some_and(|a| a != axis);
        let sizes = self.shape().iter().enumerate().filter(kept);
        self.reshape(&sizes.map(|(_, &size)| size).collect::<Vec<_>>())
    }

    /// Axis `k` of the result is axis `order[k]` of this tensor.
    pub fn permute(&self, order: &[usize]) -> Result<Self> {
        ensure!(
            order.len() == self.rank() && (0..self.rank()).all(|axis| order.contains(&axis)),
            "permute needs each axis of shape {:?} exactly once, not {order:?}",
            self.shape()
        );
        let back = inverse(order);
        let view = self.with_layout(self.layout.permuted(order));
        Ok(view.with_gradient("transpose", &[self], move |grad, to| {
            to.give(0, || grad.permute(&back))
        }))
    }

    pub fn transpose(&self, a: isize, b: isize) -> Result<Self> {
        let mut order: Vec<usize> = (0..self.rank()).collect();
        order.swap(self.axis(a)?, self.axis(b)?);
        self.permute(&order)
    }

    /// Swaps the last two axes. A vector stays as it is.
    pub fn t(&self) -> Result<Self> {
        if self.rank() < 2 { Ok(self.clone()) } else { self.transpose(-2, -1) }
    }

    /// Every `step`-th position along an axis, from `start` up to `end`.
    pub fn slice(&self, axis: isize, start: usize, end: usize, step: usize) -> Result<Self> {
        let axis = self.axis(axis)?;
        ensure!(step > 0, "a slice's step must be 1 or more");
        ensure!(
            start <= end && end <= self.shape()[axis],
            "the slice {start}..{end} does not fit axis {axis} of shape {:?}",
            self.shape()
        );
        let slice = Slice { axis, start, count: (end - start).div_ceil(step), step };
        if slice.count == self.shape()[axis] {
            return Ok(self.clone());
        }
        Ok(slice
            .of(self)
            .with_gradient("slice", &[self], move |grad, to| to.give_slice(0, slice, grad)))
    }

    pub fn narrow(&self, axis: isize, start: usize, length: usize) -> Result<Self> {
        self.slice(axis, start, start.saturating_add(length), 1)
    }

    /// One position along an axis, which is dropped. -1 is the last.
    pub fn select(&self, axis: isize, index: isize) -> Result<Self> {
        let size = self.shape()[self.axis(axis)?] as isize;
        ensure!(
            (-size..size).contains(&index),
            "index {index} is outside axis {axis} of shape {:?}",
            self.shape()
        );
        self.narrow(axis, index.rem_euclid(size) as usize, 1)?.squeeze(Some(axis))
    }

    /// Each position along an axis, `times` times in a row.
    pub fn repeat_each(&self, axis: usize, times: usize) -> Result<Self> {
        let (mut shape, at) = (self.shape().to_vec(), axis as isize);
        shape.insert(axis + 1, times);
        self.unsqueeze(at + 1)?.expand(&shape)?.flatten(at, at + 1)
    }

    /// Repeats axes of size 1, and adds axes in front, without copying.
    pub fn expand(&self, shape: &[usize]) -> Result<Self> {
        if shape == self.shape() {
            return Ok(self.clone());
        }
        let before = self.layout;
        let view = self.with_layout(before.broadcast_to(shape)?);
        Ok(view.with_gradient("expand", &[self], move |grad, to| {
            to.give(0, || grad.sum_to(before.shape()))
        }))
    }
}
