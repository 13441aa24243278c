//! Tensors, autograd, and the back ends that compute them.
//!
//! A [`Tensor`] is a [`DType`] and a [`Layout`] laid over shared storage. Every operation runs on
//! [`Device::current`], and an operand that lives elsewhere moves there first.
//!
//! An operation is one function in `ops/`: it checks shapes, makes its output, fills that with
//! either a CPU loop or a kernel launch, and attaches its gradient. `ops/choose.rs` is a short
//! one to read first. Element-wise operations and reductions can wait, to be run together: see
//! `fusion`. Most are written for `f32` alone. Arithmetic, reductions, products and
//! indexing also have one general loop and kernel for all other types: see `cpu/typed.rs`.

mod autograd;
pub mod cpu;
mod device;
pub mod differences;
mod dtype;
mod finding;
pub mod fusion;
pub mod gpu;
mod layout;
mod number;
mod ops;
pub mod precision;
pub mod profile;
pub mod random;
pub mod sequence;
mod slices;
mod sparse;
mod storage;
#[cfg(test)]
pub mod testing;
mod tracing;
pub mod transformer;
mod unset;
pub mod vision;
mod walk;

use std::cell::{Ref, RefMut};
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;

pub use autograd::{Gradients, RowGradient, is_tracking, no_grad, noting_parameters, with_grad};
pub use device::{Device, DeviceChoice};
pub use dtype::{Category, DType};
pub use number::Number;
pub use ops::{Binary, Clock, CrossEntropy, Demand, Pointwise, Reduction, Unary, batch, update};
pub use precision::Precision;
pub use random::manual_seed;
pub use sparse::Sparse;
pub use unset::{Content, Gaps, POISON};

use autograd::Node;
use layout::Layout;
use storage::Storage;

/// An N-dimensional array. A clone shares its values and its gradient.
#[derive(Clone)]
pub struct Tensor {
    storage: Rc<Storage>,
    dtype: DType,
    layout: Layout,
    /// Its place in the computation graph, if a gradient can reach it.
    node: Option<Rc<Node>>,
}

impl Tensor {
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// How far apart in memory, in elements, neighbours along each axis are.
    pub fn strides(&self) -> &[usize] {
        self.layout.strides()
    }

    /// How far into its storage the first element lies.
    pub fn offset(&self) -> usize {
        self.layout.span().start
    }

    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    pub fn numel(&self) -> usize {
        self.layout.numel()
    }

    /// The position of an axis that may be counted from the end, as -1 is.
    pub fn axis(&self, axis: isize) -> Result<usize> {
        let rank = self.rank() as isize;
        ensure!(
            (-rank..rank).contains(&axis),
            "a tensor of shape {:?} has no axis {axis}",
            self.shape()
        );
        Ok(axis.rem_euclid(rank) as usize)
    }

    /// The shape of a tensor that `operation` needs to have exactly `N` axes, named in `axes`.
    pub fn dims<const N: usize>(&self, operation: &str, axes: &str) -> Result<[usize; N]> {
        self.shape().try_into().map_err(|_| {
            anyhow::anyhow!("{operation} needs a tensor shaped {axes}, not {:?}", self.shape())
        })
    }

    /// Where the values are now.
    pub fn device(&self) -> Device {
        self.storage.device()
    }

    pub fn shares_memory_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.storage, &other.storage)
    }

    /// A flat view of all that lies under this view and another of the same storage.
    pub fn spanning(&self, other: &Self) -> Result<Self> {
        let dtype = if self.dtype == other.dtype { self.dtype } else { DType::U8 };
        let (a, b, size) = (self.byte_span(), other.byte_span(), dtype.size());
        let layout = Layout::flat(a.start.min(b.start) / size..a.end.max(b.end) / size)?;
        Ok(Self { dtype, ..self.with_layout(layout) })
    }

    /// The values in row-major order, as `f32`. The tensor stays on its device.
    pub fn to_vec(&self) -> Result<Vec<f32>> {
        if self.dtype != DType::F32 {
            return Ok(self.numbers()?.map(|number| number.to_f64() as f32).collect());
        }
        let ordered = self.device().scope(|| self.detach().contiguous())?;
        ordered.storage.read(ordered.byte_span())
    }

    /// The exact values in row-major order. An unset one is NaN.
    pub fn numbers(&self) -> Result<impl Iterator<Item = Number> + use<>> {
        self.ensure_real()?;
        let (Content { bytes, unset }, dtype) = (self.content()?, self.dtype);
        let size = dtype.size();
        Ok((0..self.numel()).map(move |index| {
            match !unset.is_empty() && unset.touches(index, size) {
                true => Number::Float(f64::NAN),
                false => dtype.decode(&bytes[index * size..][..size]),
            }
        }))
    }

    /// The value of a tensor that has exactly one, as `f32`.
    pub fn item(&self) -> Result<f32> {
        Ok(self.number()?.to_f64() as f32)
    }

    /// The exact value of a tensor that has exactly one.
    pub fn number(&self) -> Result<Number> {
        ensure!(
            self.numel() == 1,
            "item needs a tensor with one element, but this one has shape {:?}",
            self.shape()
        );
        self.numbers()?.next().context("the tensor is empty")
    }

    /// For CPU loops over `f32`: the memory from this tensor's first element to its last.
    pub fn values(&self) -> Result<Ref<'_, [f32]>> {
        self.ensure_f32()?;
        self.memory()
    }

    /// Like [`Self::values`]. Nothing that shares this tensor's storage may be borrowed meanwhile.
    pub fn values_mut(&self) -> Result<RefMut<'_, [f32]>> {
        self.ensure_f32()?;
        self.memory_mut()
    }

    /// Like [`Self::values`], as bytes or as any type of the elements' size.
    fn memory<T: Pod>(&self) -> Result<Ref<'_, [T]>> {
        Ok(Ref::map(self.storage.host()?, |all| bytemuck::cast_slice(&all[self.byte_span()])))
    }

    fn memory_mut<T: Pod>(&self) -> Result<RefMut<'_, [T]>> {
        let span = self.byte_span();
        Ok(RefMut::map(self.storage.host_mut()?, |all| bytemuck::cast_slice_mut(&mut all[span])))
    }

    /// The bytes of its storage from its first element to its last.
    pub fn byte_span(&self) -> Range<usize> {
        let Range { start, end } = self.layout.span();
        start * self.dtype.size()..end * self.dtype.size()
    }

    /// Keeps a loop or a kernel that is written for `f32` from misreading any other type.
    fn ensure_f32(&self) -> Result<()> {
        ensure!(
            self.dtype == DType::F32,
            "this works on f32 tensors, but was given {}\nhelp: convert it with `.to(\"f32\")`",
            self.dtype
        );
        Ok(())
    }

    /// The same storage seen another way, outside the computation graph.
    fn with_layout(&self, layout: Layout) -> Self {
        Self { storage: self.storage.clone(), dtype: self.dtype, layout, node: None }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} tensor {:?} on {}", self.dtype, self.shape(), self.device().name())
    }
}
