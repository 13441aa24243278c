//! Making tensors fit to be multiplied: in the current precision, and with rows that tensor cores like.

use anyhow::Result;

use crate::tensor::cpu::Matrix;
use crate::tensor::{DType, Device, Gradients, Tensor, fusion, precision};

/// From this many multiplications on, a product gains more from whole rows than their copy costs.
const WORTH_PADDING: usize = if cfg!(test) { 1 << 10 } else { 1 << 25 };
/// With fewer columns than this, a product takes little longer than a copy of its left factor.
const FEW_COLUMNS: usize = if cfg!(test) { 4 } else { 32 };
/// With this many rows on the left, a product gains more from its right factor's turning than that costs.
const TALL: usize = if cfg!(test) { 32 } else { 4096 };

/// The depth and the columns that a product of two `f32` matrices is to be done with. cuBLAS's fast
/// kernels move 16 bytes at a time, and with other rows it takes up to five times as long. So a
/// large product's factors are padded with zeros.
pub fn padded(rows: usize, [depth, columns]: [usize; 2]) -> [usize; 2] {
    let run = match Device::current() {
        Device::Cuda(gpu) if gpu.has_tensor_cores() && precision::is_bf16() => 8,
        Device::Cuda(gpu) if gpu.has_tensor_cores() => 4,
        _ => 1,
    };
    let deeper = if columns < FEW_COLUMNS { depth } else { depth.next_multiple_of(run) };
    let wider = columns.next_multiple_of(run);
    let is_large = (rows * deeper).saturating_mul(wider) >= WORTH_PADDING;
    if is_large { [deeper, wider] } else { [depth, columns] }
}

impl Tensor {
    /// These values as a product takes them, outside the graph. `size` is of the last two axes.
    pub(super) fn factor(&self, size: [usize; 2]) -> Result<Self> {
        let narrows = self.dtype == DType::F32 && precision::is_bf16();
        fusion::beside(self, || {
            self.factor_as(if narrows { DType::BF16 } else { self.dtype }, size)
        })
    }

    /// The same, in the type of what [`Self::factor`] gave.
    pub(super) fn factor_as(&self, dtype: DType, size: [usize; 2]) -> Result<Self> {
        let values = self.without_detours();
        if !self.shape().ends_with(&size) {
            return values.among_zeros(&size, dtype);
        }
        if dtype == DType::BF16 { values.narrowed()? } else { values }.fit_for_product()
    }

    /// A copy in the first corner of a larger tensor of zeros, outside the graph.
    pub(super) fn among_zeros(&self, shape: &[usize], dtype: DType) -> Result<Self> {
        let (all, zero) = (Self::empty_as(shape, dtype)?, Self::full_as(&[], 0.0, dtype)?);
        for (axis, (&own, &whole)) in self.shape().iter().zip(shape).enumerate() {
            let margin = all.narrow(axis as isize, own, whole - own)?;
            zero.expand(margin.shape())?.copied_into(margin)?;
        }
        self.detach().copied_into(all.corner(self.shape())?)?;
        Ok(all)
    }

    /// Undoes [`Self::among_zeros`], as a view.
    pub(super) fn corner(&self, shape: &[usize]) -> Result<Self> {
        let mut sizes = (0..).zip(shape);
        sizes.try_fold(self.detach(), |part, (axis, &size)| part.narrow(axis, 0, size))
    }

    /// The same as a row-major tensor, which waits if this one does.
    pub(super) fn cropped(self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape { Ok(self) } else { self.corner(shape)?.contiguous() }
    }

    /// This right factor of `left`, laid out as is quickest. Hopper's tensor cores take TF32 only
    /// with the depth along rows, so a copy that is turned so pays if `left` is tall.
    pub(super) fn turned_for(&self, left: &Self) -> Result<Self> {
        let Device::Cuda(gpu) = Device::current() else { return Ok(self.clone()) };
        let Matrix { shape: [rows, _], strides: [_, along], .. } = left.matrix(());
        let pays = gpu.has_tensor_cores()
            && gpu.card().is_none_or(|card| card.capability.0 == 9)
            && (self.dtype, self.rank()) == (DType::F32, 2)
            && (along, self.strides()[1]) == (1, 1)
            && rows >= TALL
            && rows.saturating_mul(self.numel()) >= 16 * WORTH_PADDING;
        if pays { fusion::fused(|| self.t()?.contiguous()?.t()) } else { Ok(self.clone()) }
    }

    /// cuBLAS needs either the rows or the columns of a matrix to be contiguous.
    pub(super) fn fit_for_product(&self) -> Result<Self> {
        let Matrix { shape: [rows, columns], strides: [down, across], .. } = self.matrix(());
        let fits = (across == 1 && down >= columns) || (down == 1 && across >= rows);
        if fits { Ok(self.detach()) } else { self.detach().contiguous() }
    }
}

/// Gives an input the product of two factors as its gradient. A parameter's is never rounded to bf16.
pub fn give_product(to: &mut Gradients, input: usize, a: &Tensor, b: &Tensor) -> Result<()> {
    let dtype = if a.dtype == DType::BF16 && to.is_parameter(input) { DType::F32 } else { a.dtype };
    let own = to.layout(input);
    to.give(input, || {
        a.product_as(&b.turned_for(a)?, dtype)?
            .cast(dtype.promote(DType::F32)?)?
            .corner(own.shape())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::Precision;
    use crate::tensor::testing::on_every_launcher;

    on_every_launcher!(padding_changes_no_value_and_no_gradient);

    fn padding_changes_no_value_and_no_gradient() -> Result<()> {
        // bf16 holds all of these numbers, and their products' sums.
        let small = |shape: &[usize]| {
            let values = (0..shape.iter().product()).map(|i: usize| (i * i % 7 % 3) as f32 - 1.0);
            Tensor::from_vec(Vec::from_iter(values), shape)?.param()
        };
        let results = |depth, columns| {
            let (x, w, bias) =
                (small(&[40, depth])?, small(&[columns, depth])?, small(&[columns])?);
            let (y, z) = (x.linear(&w, Some(&bias), true)?, x.matmul(&w.t()?)?);
            assert!(y.is_contiguous() && z.is_contiguous());
            y.add(&z)?.mul(&small(&[40, columns])?)?.sum()?.backward()?;
            let grads = [x, w, bias].map(|parameter| parameter.grad().unwrap().unwrap());
            [y, z].iter().chain(&grads).map(Tensor::to_vec).collect::<Result<Vec<_>>>()
        };
        for (depth, columns) in [(9, 8), (8, 5), (7, 13), (17, 1), (21, 22)] {
            for precision in [Precision::Tf32, Precision::Bf16] {
                assert_ne!(precision.scope(|| padded(40, [depth, columns])), [depth, columns]);
                assert_eq!(precision.scope(|| results(depth, columns))?, results(depth, columns)?);
            }
        }
        Ok(())
    }
}
