//! Shapes and strides: where each element of a tensor lies in its storage.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::finding::ShapeMistake;
use crate::report::Finding;

pub const MAX_RANK: usize = 8;

/// Kernels index with `int`, and round a count up to whole blocks.
const MAX_ELEMENTS: usize = 2_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    rank: usize,
    shape: [usize; MAX_RANK],
    strides: [usize; MAX_RANK],
    offset: usize,
}

impl Layout {
    /// The row-major layout of a shape.
    pub fn contiguous(shape: &[usize]) -> Result<Self> {
        let rank = shape.len();
        ensure!(rank <= MAX_RANK, "a tensor has at most {MAX_RANK} axes, and {shape:?} has {rank}");
        let mut layout = Self { rank, shape: [1; MAX_RANK], strides: [0; MAX_RANK], offset: 0 };
        let mut stride = 1_usize;
        for (axis, &size) in shape.iter().enumerate().rev() {
            (layout.shape[axis], layout.strides[axis]) = (size, stride);
            stride = stride.saturating_mul(size.max(1));
        }
        ensure!(
            stride <= MAX_ELEMENTS,
            "a tensor of shape {shape:?} is too large for memory: the limit is 2 billion elements"
        );
        Ok(layout)
    }

    /// One axis over a stretch of storage.
    pub fn flat(span: Range<usize>) -> Result<Self> {
        Ok(Self { offset: span.start, ..Self::contiguous(&[span.len()])? })
    }

    /// A layout without gaps whose axes lie in memory in `order`, outermost first.
    pub fn dense(shape: &[usize], order: &[usize]) -> Result<Self> {
        if order.is_sorted() {
            return Self::contiguous(shape);
        }
        let sizes: Vec<usize> = order.iter().map(|&axis| shape[axis]).collect();
        Ok(Self::contiguous(&sizes)?.permuted(&inverse(order)))
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    pub fn strides(&self) -> &[usize] {
        &self.strides[..self.rank]
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The same, so many elements further into the storage.
    pub fn moved(&self, by: usize) -> Self {
        Self { offset: self.offset + by, ..*self }
    }

    pub fn numel(&self) -> usize {
        self.shape().iter().product()
    }

    /// The stretch of storage from the first element to the last.
    pub fn span(&self) -> Range<usize> {
        if self.numel() == 0 {
            return 0..0;
        }
        let last: usize = self.axes().map(|(size, stride)| (size - 1) * stride).sum();
        self.offset..self.offset + last + 1
    }

    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + '_ {
        self.shape().iter().copied().zip(self.strides().iter().copied())
    }

    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.axes().rev().filter(|&(size, _)| size != 1).all(|(size, stride)| {
            let fits = stride == expected;
            expected *= size;
            fits
        })
    }

    /// Whether the elements fill their span, in any order of axes.
    pub fn is_dense(&self) -> bool {
        self.is_contiguous() || self.permuted(&self.memory_order()).is_contiguous()
    }

    /// Whether several elements are one place in memory, as after broadcasting.
    pub fn repeats(&self) -> bool {
        self.axes().any(|(size, stride)| size > 1 && stride == 0)
    }

    /// Whether equal indices lie equally far into both layouts.
    pub fn matches(&self, other: &Self) -> bool {
        self.shape() == other.shape()
            && self.axes().zip(other.strides()).all(|((size, a), &b)| size == 1 || a == b)
    }

    /// The axes from the outermost in memory to the innermost.
    pub fn memory_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.rank).collect();
        if !self.is_contiguous() && !self.repeats() {
            order.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis]));
        }
        order
    }

    pub fn permuted(&self, order: &[usize]) -> Self {
        let mut permuted = *self;
        for (to, &from) in order.iter().enumerate() {
            (permuted.shape[to], permuted.strides[to]) = (self.shape[from], self.strides[from]);
        }
        permuted
    }

    /// `count` positions along an axis, `step` apart from `start`.
    pub fn sliced(&self, axis: usize, start: usize, count: usize, step: usize) -> Self {
        let mut sliced = *self;
        sliced.offset += start * self.strides[axis];
        sliced.shape[axis] = count;
        sliced.strides[axis] *= if count > 1 { step } else { 1 };
        sliced
    }

    /// The last axis, which is contiguous, as two: windows `step` apart, and the `size` values of each.
    pub fn overlapping(&self, size: usize, step: usize) -> Self {
        let (mut windows, last) = (Self { rank: self.rank + 1, ..*self }, self.rank - 1);
        (windows.shape[last], windows.strides[last]) = ((self.shape[last] - size) / step + 1, step);
        (windows.shape[last + 1], windows.strides[last + 1]) = (size, 1);
        windows
    }

    /// The first or the second half of each element, counted in halves.
    pub fn halved(&self, which: usize) -> Self {
        Self {
            strides: self.strides.map(|stride| 2 * stride),
            offset: 2 * self.offset + which,
            ..*self
        }
    }

    /// The same elements under another shape, if they can stay where they are.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Option<Self>> {
        let mut reshaped = Self { offset: self.offset, ..Self::contiguous(shape)? };
        if self.is_contiguous() || self.numel() == 0 {
            return Ok(Some(reshaped));
        }
        // Axes of size 1 can come and go in any layout.
        let mut real_axes = self.axes().filter(|&(size, _)| size != 1);
        for (axis, &size) in shape.iter().enumerate().filter(|&(_, &size)| size != 1) {
            match real_axes.next() {
                Some((old_size, stride)) if old_size == size => reshaped.strides[axis] = stride,
                _ => return Ok(None),
            }
        }
        Ok(Some(reshaped))
    }

    /// This layout repeated to fill `shape`, by strides of zero.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        let fits = self.rank <= shape.len()
            && self.shape().iter().rev().zip(shape.iter().rev()).all(|(&a, &b)| a == b || a == 1);
        ensure!(fits, "shape {:?} cannot be stretched to {shape:?}", self.shape());
        let mut wide = Self::contiguous(shape)?;
        (wide.strides, wide.offset) = ([0; MAX_RANK], self.offset);
        let added = shape.len() - self.rank;
        for (axis, (size, stride)) in self.axes().enumerate() {
            wide.strides[added + axis] = if size == 1 { 0 } else { stride };
        }
        Ok(wide)
    }
}

/// The permutation that undoes `order`.
pub fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    for (position, &axis) in order.iter().enumerate() {
        inverse[axis] = position;
    }
    inverse
}

/// The shape that two operands of `operation` stretch to.
pub fn broadcast_shape(operation: &str, a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let from_end = |shape: &[usize], back: usize| shape.iter().rev().nth(back).map_or(1, |&n| n);
    (0..a.len().max(b.len()))
        .rev()
        .map(|back| match (from_end(a, back), from_end(b, back)) {
            (m, n) if m == n || n == 1 => Ok(m),
            (1, n) => Ok(n),
            (m, n) => {
                Err(ShapeMistake::CannotBroadcast { operation, left: a, right: b, sizes: [m, n] }
                    .error())
            }
        })
        .collect()
}
