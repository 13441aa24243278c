//! Functions that put values at given positions: the reverse of `gather` and `index_select`.

use anyhow::{Result, ensure};

use super::convert::stored_in;
use super::shapes::{pad_axis, positions};
use crate::language::{Call, Library, Value};
use crate::tensor::{Binary, DType, Number, Tensor};

pub fn register(library: &mut Library) {
    library
        .method::<Tensor, _>(
            "scatter(x, dim, index, src?, value?)",
            "A copy of `x` with the elements of `src`, or one `value`, put where `index` says. Along \
             axis 1, `out[i][index[i][j]] = src[i][j]`. Where a position repeats, the last value stays.",
            "zeros(2, 3).scatter(1, [[2], [0]], 1)",
            scatter,
        )
        // The chart of this name takes points or a file's name in those places.
        .only_if(|given| given.get(1).is_none_or(Value::is_int) && !given.iter().any(Value::is_string));
    library.function(
        "scatter_add(x, dim, index, src)",
        "Like `scatter`, but it adds the values to those of `x`.",
        "zeros(3).scatter_add(0, [2, 0, 2], [1, 2, 3])",
        |call| {
            let places = Places::read(call, "scatter_add")?;
            places
                .x
                .add(&places.widened(places.sums(&places.values(call, 3)?)?)?)?
                .cast(places.x.dtype())
        },
    );
    library.function(
        "index_add(x, dim, index, source, alpha?)",
        "A copy of `x` in which slice `k` of `source` along an axis, times `alpha`, is added to slice `index[k]`.",
        "zeros(3, 2).index_add(0, [2, 2], ones(2, 2))",
        index_add,
    );
}

fn index_add(call: &Call) -> Result<Tensor> {
    let (x, index): (Tensor, _) = (call.get(0)?, positions(call, 2)?);
    let (axis, mut source) = (x.axis(call.get(1)?)?, stored_in(&x, call, 3)?);
    let mut shape = x.shape().to_vec();
    let length = std::mem::replace(&mut shape[axis], index.numel());
    ensure!(
        index.rank() <= 1,
        "index_add needs a vector of positions, not shape {:?}",
        index.shape()
    );
    ensure!(
        source.shape() == shape,
        "index_add needs a source of shape {shape:?}, with a slice for each position, not {:?}",
        source.shape()
    );
    index.check_indices(length, None, "index_add got index", "positions")?;
    if call.optional::<Number>(4)?.is_some() {
        source = source.mul(&stored_in(&x, call, 4)?)?;
    }
    x.add(&source.sum_at(axis, &index.reshape(&[index.numel()])?, length)?)?.cast(x.dtype())
}

/// The first three arguments of `scatter`. As in PyTorch, `index` may be smaller than the others.
struct Places {
    x: Tensor,
    axis: usize,
    index: Tensor,
}

impl Places {
    fn read(call: &Call, name: &str) -> Result<Self> {
        let (x, index): (Tensor, _) = (call.get(0)?, positions(call, 2)?);
        let axis = x.axis(call.get(1)?)?;
        let fits = |k| k == axis || index.shape()[k] <= x.shape()[k];
        ensure!(
            index.rank() == x.rank() && (0..x.rank()).all(fits),
            "{name} along axis {axis} cannot fit an index of shape {:?} to shape {:?}",
            index.shape(),
            x.shape()
        );
        index.check_indices(x.shape()[axis], None, &format!("{name} got index"), "positions")?;
        Ok(Self { x, axis, index })
    }

    /// An argument, with a value for each element of the index.
    fn values(&self, call: &Call, argument: usize) -> Result<Tensor> {
        let (given, shape) = (stored_in(&self.x, call, argument)?, self.index.shape());
        if given.rank() == 0 {
            return given.expand(shape);
        }
        ensure!(
            given.rank() == shape.len()
                && given.shape().iter().zip(shape).all(|(has, needs)| has >= needs),
            "`src` of shape {:?} lacks a value for each element of an index of shape {shape:?}",
            given.shape()
        );
        (0..).zip(shape).try_fold(given, |part, (axis, &size)| part.narrow(axis, 0, size))
    }

    fn sums(&self, values: &Tensor) -> Result<Tensor> {
        values.sum_at(self.axis, &self.index, self.x.shape()[self.axis])
    }

    /// Pads with zeros to the shape of `x`.
    fn widened(&self, mut part: Tensor) -> Result<Tensor> {
        for (axis, &size) in self.x.shape().iter().enumerate() {
            if let missing @ 1.. = size - part.shape()[axis] {
                part = pad_axis(&part, axis as isize, 0, missing, Number::Truth(false))?;
            }
        }
        Ok(part)
    }

    /// A mask of the index's elements that are the last to name their position. Rivals are compared
    /// by their own places along the axis, one bit a round from the highest.
    fn winners(&self) -> Result<Tensor> {
        let (shape, count) = (self.index.shape(), self.index.shape()[self.axis]);
        let mut along = vec![1; shape.len()];
        along[self.axis] = count;
        let mut left = Tensor::full_as(shape, true, DType::Bool)?;
        for bit in (0..count.next_power_of_two().ilog2()).rev() {
            let marks = (0..count).map(|place| place >> bit & 1 == 1);
            let ahead =
                left.binary(Binary::And, &Tensor::from_numbers(marks, &along, DType::Bool)?)?;
            let rivals = self.sums(&ahead.float()?)?.gather(self.axis as isize, &self.index)?;
            left = rivals.choose(&ahead, &left)?;
        }
        Ok(left)
    }
}

fn scatter(call: &Call) -> Result<Tensor> {
    let places = Places::read(call, "scatter")?;
    let given = Vec::from_iter((3..call.values().len()).filter(|&k| !call.values()[k].is_unit()));
    ensure!(given.len() == 1, "scatter needs one of `src` and `value`");
    let Places { x, index, .. } = &places;
    let is_hit = places.widened(places.sums(&Tensor::ones(index.shape())?)?)?;
    let new = match stored_in(x, call, given[0])? {
        value if value.rank() == 0 => value,
        _ => places
            .widened(places.sums(&places.values(call, given[0])?.keep(&places.winners()?)?)?)?,
    };
    is_hit.choose(&new.cast(x.dtype())?, x)
}
