//! A fully connected layer as one operation of the graph. Its bias and ReLU fuse with its product.

use anyhow::{Result, ensure};

use super::factors::{give_product, padded};
use crate::report::Finding;
use crate::tensor::finding::ShapeMistake;
use crate::tensor::{DType, Tensor, Unary, fusion};

impl Tensor {
    /// `self @ weight.t() + bias` along the last axis, then ReLU if asked for.
    /// `weight` is `[outputs, inputs]`, as in PyTorch.
    pub fn linear(&self, weight: &Self, bias: Option<&Self>, relu: bool) -> Result<Self> {
        let [outputs, inputs] = weight.dims("linear", "[outputs, inputs]")?;
        if self.shape().last() != Some(&inputs) {
            let (shape, weight) = (self.shape(), weight.shape());
            return Err(ShapeMistake::WrongInputCount { inputs, shape, weight }.error());
        }
        if let Some(bias) = bias {
            let shape = bias.shape();
            ensure!(shape == [outputs], "linear needs a bias of shape [{outputs}], not {shape:?}");
        }
        if [self, weight].into_iter().chain(bias).any(|operand| operand.dtype != DType::F32) {
            let product = self.matmul(&weight.t()?)?;
            let y = bias.map_or(Ok(product.clone()), |bias| product.add(bias))?;
            return if relu { y.relu() } else { Ok(y) };
        }
        if self.rank() != 2 {
            let leading = &self.shape()[..self.rank() - 1];
            let rows = self.reshape(&[leading.iter().product(), inputs])?;
            return rows.linear(weight, bias, relu)?.reshape(&[leading, &[outputs]].concat());
        }

        let rows = self.shape()[0];
        let [depth, columns] = match self.has_gaps() || weight.has_gaps() {
            true => [inputs, outputs],
            false => padded(rows, [inputs, outputs]),
        };
        let (x, w) = (self.factor([rows, depth])?, weight.factor([columns, depth])?);
        let operands: Vec<&Self> = [self, weight].into_iter().chain(bias).collect();
        let y = fusion::as_one(&operands, || {
            let wider = bias.filter(|_| columns > outputs);
            let wider = wider.map(|bias| bias.among_zeros(&[columns], DType::F32)).transpose()?;
            let y =
                x.pending_product(&w.t()?, &operands)?.shifted(wider.as_ref().or(bias), relu)?;
            y.kept_as(x.dtype)?.cropped(&[rows, outputs])
        })?;
        let (name, rectified) =
            if relu { ("linear+relu", Some(y.clone())) } else { ("linear", None) };
        Ok(y.with_gradient(name, &operands, move |grad, to| {
            let grad = rectified
                .as_ref()
                .map_or(Ok(grad.clone()), |y| Unary::Relu.gradient(Some(y), grad))?;
            // The bias's sum comes first, so that the kernel that makes `grad` can take it along.
            to.give(2, || grad.sum_to(&[outputs]))?;
            let factor = grad.factor_as(x.dtype, [rows, columns])?;
            drop(grad);
            // The rest of the backward pass waits only for the input's gradient.
            give_product(to, 0, &factor, &w)?;
            give_product(to, 1, &factor.t()?, &x)
        }))
    }

    /// Adds `bias` to every row, then applies ReLU if asked, outside the graph.
    pub(in crate::tensor) fn shifted(self, bias: Option<&Self>, relu: bool) -> Result<Self> {
        let y = bias.map_or(Ok(self.clone()), |bias| self.add(&bias.detach()))?;
        if relu { y.relu() } else { Ok(y) }
    }
}
