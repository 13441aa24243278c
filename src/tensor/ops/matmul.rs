//! Matrix products: plain, transposed and batched.

use std::rc::Rc;

use anyhow::Result;
use rayon::prelude::*;

use super::factors::{give_product, padded};
use super::typed::{self, complex};
use crate::report::Finding;
use crate::tensor::cpu::{self, Matrix};
use crate::tensor::finding::ShapeMistake;
use crate::tensor::gpu::{Accelerator, Bias, Operand, Product};
use crate::tensor::layout::broadcast_shape;
use crate::tensor::{DType, Device, Reduction, Tensor, fusion, profile};

impl Tensor {
    /// The product over the last two axes, broadcast over any before them. A vector counts as a
    /// row on the left and as a column on the right.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let (a, b) = (self.shape(), other.shape());
        if a.is_empty() || a.last() != b.get(b.len().saturating_sub(2)) {
            return Err(ShapeMistake::CannotMultiply { left: a, right: b }.error());
        }
        let dtype = Self::common_type([self, other])?;
        let working = match dtype {
            DType::Complex => return complex::product([self, other], Self::matmul),
            DType::F64 => DType::F64,
            _ if dtype.is_exact() => DType::I64,
            _ => DType::F32,
        };
        if [self.dtype, other.dtype] != [working; 2] {
            // A product of masks counts, as their sum does.
            let result = if dtype == DType::Bool { DType::I32 } else { dtype };
            return self.cast(working)?.matmul(&other.cast(working)?)?.cast(result);
        }
        match (a.len(), b.len()) {
            (_, 1) => self.matmul(&other.unsqueeze(1)?)?.squeeze(Some(-1)),
            (1, _) => self.unsqueeze(0)?.matmul(other)?.squeeze(Some(-2)),
            (2, 2) => self.product(other),
            // One matrix for the whole batch: the batch is just more rows.
            (rank, 2) => {
                self.flatten(0, -2)?.product(other)?.reshape(&[&a[..rank - 1], &b[1..]].concat())
            }
            (left, right) => {
                let batch = broadcast_shape("matmul", &a[..left - 2], &b[..right - 2])?;
                let stacked = |x: &Self| {
                    x.expand(&[&batch, &x.shape()[x.rank() - 2..]].concat())?.flatten(0, -3)
                };
                let out = stacked(self)?.product(&stacked(other)?)?;
                out.reshape(&[&batch, &out.shape()[1..]].concat())
            }
        }
    }

    /// The product of two matrices, or of two equally tall stacks of them.
    fn product(&self, other: &Self) -> Result<Self> {
        let ([rows, depth], [_, columns]) = (self.matrix(()).shape, other.matrix(()).shape);
        let may_pad = self.rank() == 2 && self.dtype == DType::F32;
        let [depth, columns] = match may_pad && !(self.has_gaps() || other.has_gaps()) {
            true => padded(rows, [depth, columns]),
            false => [depth, columns],
        };
        let (a, b) = (self.factor([rows, depth])?, other.factor([depth, columns])?);
        let out = a.pending_product(&b.turned_for(&a)?, &[self, other])?.kept_as(a.dtype)?;
        let out = out.cropped(&self.product_shape(other))?;
        out.inherit_gaps(&[&a], |unset| unset.reduce(Reduction::Sum, Some(-1), true))?;
        out.inherit_gaps(&[&b], |unset| unset.reduce(Reduction::Sum, Some(-2), true))?;
        Ok(out.with_gradient("matmul", &[self, other], move |grad, to| {
            let grad = grad.factor_as(a.dtype, [rows, columns])?;
            give_product(to, 0, &grad, &b.t()?)?;
            give_product(to, 1, &a.t()?, &grad)
        }))
    }

    /// The product of two factors, which waits if operations on `origins` do. Those of bf16 give f32.
    pub(super) fn pending_product(&self, other: &Self, origins: &[&Self]) -> Result<Self> {
        let shape = self.product_shape(other);
        let pending = match self.dtype {
            DType::F32 | DType::BF16 => fusion::product([self, other], &shape, origins)?,
            _ => None,
        };
        let dtype = if self.dtype == DType::BF16 { DType::F32 } else { self.dtype };
        pending.map_or_else(|| self.product_as(other, dtype), Ok)
    }

    fn product_shape(&self, other: &Self) -> Vec<usize> {
        let last = self.rank() - 1;
        [&self.shape()[..last], &other.shape()[last..]].concat()
    }

    pub(super) fn product_as(&self, other: &Self, dtype: DType) -> Result<Self> {
        if self.dtype == DType::BF16 && matches!(Device::current(), Device::Cpu) {
            return self.float()?.product_as(&other.float()?, DType::F32)?.cast(dtype);
        }
        let out = Self::empty_as(&self.product_shape(other), dtype)?;
        match self.dtype {
            DType::F32 | DType::BF16 => out.write_product(self, other, false)?,
            _ => typed::product::apply(&out, self, other)?,
        }
        Ok(out)
    }

    /// This result of a product, stored in the type of its factors.
    pub(super) fn kept_as(self, dtype: DType) -> Result<Self> {
        if dtype != DType::BF16 {
            return Ok(self);
        }
        let narrow = fusion::fused(|| self.cast(dtype))?;
        // Only a result that nothing else holds can be the end of its product.
        drop(self);
        fusion::fused(|| narrow.computed()?.float())
    }

    /// `self = a b`, or `self += a b`, outside the graph. All three are matrices, or stacks of
    /// them, and may be views. This one's rows are contiguous, and its storage is not the others'.
    pub fn write_product(&self, a: &Self, b: &Self, accumulate: bool) -> Result<()> {
        let (a, b) = (a.fit_for_product()?, b.fit_for_product()?);
        self.prepare_to_change()?;
        let (batches, [rows, columns]) = (self.batches(), self.matrix(()).shape);
        let depth = a.matrix(()).shape[1];
        if self.numel() == 0 || depth == 0 {
            return if accumulate { Ok(()) } else { self.assign(&Self::scalar(0.0)?) };
        }
        match Device::current() {
            Device::Cpu => {
                let (left, right, mut out) = (&*a.values()?, &*b.values()?, self.values_mut()?);
                let (shapes, steps) =
                    ([self, &a, &b].map(|x| x.matrix(())), [&a, &b].map(Self::batch_stride));
                let one = |batch: usize, out: &mut [f32], parallel: bool| {
                    let (a, b) = (&left[batch * steps[0]..], &right[batch * steps[1]..]);
                    let (out, a, b) =
                        (over(shapes[0], out), over(shapes[1], a), over(shapes[2], b));
                    cpu::product(out, a, b, accumulate, parallel);
                };
                profile::note(
                    || self.entry([&a, &b], ""),
                    || {
                        if batches > 1 && self.is_contiguous() {
                            let tasks = out.par_chunks_mut(rows * columns).enumerate();
                            let share = cpu::share(batches, rows * columns * depth / 8);
                            tasks
                                .with_min_len(share)
                                .for_each(|(batch, out)| one(batch, out, false));
                        } else {
                            (0..batches)
                                .for_each(|k| one(k, &mut out[k * self.batch_stride()..], true));
                        }
                        Ok(())
                    },
                )
            }
            Device::Cuda(gpu) => {
                let product = Product { accumulate, ..self.as_product([&a, &b], &gpu)? };
                profile::note(
                    || self.entry([&a, &b], ""),
                    || gpu.product(product, gpu.has_tensor_cores(), None).map(drop),
                )
            }
        }
    }

    /// On a GPU: `self = a b`, with perhaps a bias for each row and then perhaps ReLU. Says whether
    /// it could be done.
    pub(in crate::tensor) fn write_ended_product(
        &self,
        factors: [&Self; 2],
        end: Option<(&Self, bool)>,
        tf32: bool,
    ) -> Result<bool> {
        let Device::Cuda(gpu) = Device::current() else { return Ok(false) };
        let bias =
            end.map(|(bias, relu)| anyhow::Ok(Bias { address: bias.address_to_read(&gpu)?, relu }));
        let (bias, product) = (bias.transpose()?, self.as_product(factors, &gpu)?);
        let ending = bias.map_or("", |bias| if bias.relu { " + bias + relu" } else { " + bias" });
        profile::note(|| self.entry(factors, ending), || gpu.product(product, tf32, bias))
    }

    fn as_product(&self, [a, b]: [&Self; 2], gpu: &Rc<Accelerator>) -> Result<Product> {
        let ([rows, columns], depth) = (self.matrix(()).shape, a.matrix(()).shape[1]);
        let (out, a, b) = (self.operand(gpu)?, a.operand(gpu)?, b.operand(gpu)?);
        Ok(Product { batches: self.batches(), rows, columns, depth, out, a, b, accumulate: false })
    }

    fn entry(&self, [a, b]: [&Self; 2], ending: &str) -> profile::Entry {
        let sides: Vec<String> =
            [a.shape(), &b.shape()[b.rank() - 1..]].concat().iter().map(usize::to_string).collect();
        profile::Entry {
            what: format!("{} product{ending}", a.dtype),
            size: sides.join("×"),
            bytes: [self, a, b].iter().map(|x| x.numel() * x.dtype.size()).sum(),
            source: None,
            seconds: 0.0,
        }
    }

    /// The last two axes. The stride of an axis of size 1 means nothing, so it is made regular.
    pub(super) fn matrix<T>(&self, values: T) -> Matrix<T> {
        let axis = self.rank() - 2;
        let shape = [self.shape()[axis], self.shape()[axis + 1]];
        let strides = match (shape, [self.strides()[axis], self.strides()[axis + 1]]) {
            ([1, 1], _) => [1, 1],
            ([1, columns], [_, 1]) => [columns, 1],
            ([1, _], [_, across]) => [1, across],
            ([_, 1], [down, _]) => [down, 1],
            (_, strides) => strides,
        };
        Matrix { values, shape, strides }
    }

    fn operand(&self, gpu: &Rc<Accelerator>) -> Result<Operand> {
        let is_bf16 = self.dtype == DType::BF16;
        if !is_bf16 {
            self.ensure_f32()?;
        }
        let (address, strides) = (self.address_to_read(gpu)?, self.matrix(()).strides);
        Ok(Operand { address, strides, batch_stride: self.batch_stride(), is_bf16 })
    }

    fn batches(&self) -> usize {
        if self.rank() == 3 { self.shape()[0] } else { 1 }
    }

    fn batch_stride(&self) -> usize {
        if self.batches() > 1 { self.strides()[0] } else { 0 }
    }
}

fn over<T>(Matrix { shape, strides, .. }: Matrix<()>, values: T) -> Matrix<T> {
    Matrix { values, shape, strides }
}
