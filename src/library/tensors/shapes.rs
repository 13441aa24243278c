//! Functions that rearrange, join and pick a tensor's elements.

use anyhow::{Context, Result, ensure};

use super::convert::{Plain, check_item_count, together};
use crate::language::{Call, Library, Value};
use crate::library::finding::{ambiguous, refuse_lone_setting};
use crate::tensor::{DType, Number, Tensor};

const INTRODUCTION: &str = "`dim` names an axis: 0 is the first and -1 the last. Where it can, the \
    result shares memory with `x`.";

pub fn register(library: &mut Library) {
    library.topic("Shapes", INTRODUCTION);
    register_views(library);
    register_joins(library);
    register_picks(library);
}

fn register_views(library: &mut Library) {
    let reshapes = [
        (
            "reshape",
            "The same values under another shape. One size may be -1, for whatever is left.",
        ),
        ("view", "The same as `reshape`."),
    ];
    for (name, help) in reshapes {
        library.function(
            &format!("{name}(x, shape...)"),
            help,
            &format!("arange(6).{name}(2, -1)"),
            |call| call.get::<Tensor>(0)?.view(&call.rest(1)?),
        );
    }
    library.function(
        "flatten(x, start_dim?, end_dim?)",
        "Merges the axes from `start_dim` to `end_dim`, or all of them.",
        "zeros(2, 3, 4).flatten(1).shape",
        |call| {
            refuse_lone_setting(call, ["flatten", "start_dim"], |n| n.fract() == 0.0)?;
            call.get::<Tensor>(0)?.flatten(call.get_or(1, 0)?, call.get_or(2, -1)?)
        },
    );
    library.function(
        "unflatten(x, dim, sizes)",
        "Splits one axis into several. One size may be -1, for whatever is left.",
        "zeros(2, 12).unflatten(1, [3, -1]).shape",
        |call| call.get::<Tensor>(0)?.unflatten(call.get(1)?, &call.get::<Vec<_>>(2)?),
    );
    library.function(
        "view_as(x, other)",
        "`x.reshape(other.shape)`.",
        "arange(4).view_as(eye(2))",
        |call| call.get::<Tensor>(0)?.reshape(call.get::<Tensor>(1)?.shape()),
    );
    library.function(
        "unsqueeze(x, dim)",
        "Adds an axis of size 1.",
        "arange(3).unsqueeze(1)",
        |call| call.get::<Tensor>(0)?.unsqueeze(call.get(1)?),
    );
    library.function(
        "squeeze(x, dim?)",
        "Drops one axis of size 1, or all of them.",
        "zeros(1, 3, 1).squeeze()",
        |call| call.get::<Tensor>(0)?.squeeze(call.optional(1)?),
    );
    library.property("T", |x: &Tensor| {
        if x.rank() <= 2 {
            return x.t();
        }
        let reversed: Vec<usize> = (0..x.rank()).rev().collect();
        Err(ambiguous(
            "T",
            ["the last two axes swapped", "x.mT"],
            ["all the axes reversed", &format!("x.permute({reversed:?})")],
        ))
    });
    library.property("mT", Tensor::t);
    library.function(
        "t(x)",
        "Swaps rows and columns, as `x.T` does. In a stack of matrices it swaps those of each, as `x.mT` does.",
        "arange(6).reshape(2, 3).t()",
        |call| call.get::<Tensor>(0)?.t(),
    );
    library.function(
        "transpose(x, dim0?, dim1?)",
        "Swaps two axes, or the last two.",
        "zeros(2, 3, 4).transpose(0, 2).shape",
        |call| call.get::<Tensor>(0)?.transpose(call.get_or(1, -2)?, call.get_or(2, -1)?),
    );
    library.function(
        "permute(x, dims...)",
        "Puts the axes in a new order.",
        "zeros(2, 3, 4).permute(2, 0, 1).shape",
        |call| {
            let x: Tensor = call.get(0)?;
            x.permute(
                &call.rest(1)?.into_iter().map(|axis| x.axis(axis)).collect::<Result<Vec<_>>>()?,
            )
        },
    );
    library.function(
        "expand(x, shape...)",
        "Repeats axes of size 1 without copying. -1 keeps an axis as it is.",
        "arange(3).expand(2, -1)",
        expand,
    );
    library.function(
        "contiguous(x)",
        "The same values, lying in memory row after row.",
        "eye(2).T.contiguous().stride()",
        |call| call.get::<Tensor>(0)?.contiguous(),
    );
    library.function(
        "clone(x)",
        "A copy in memory of its own. Gradients flow through it.",
        "a = ones(2); b = a.clone(); b[0] = 5; a",
        |call| call.get::<Tensor>(0)?.copy(),
    );
}

fn expand(call: &Call) -> Result<Tensor> {
    let (x, wanted): (Tensor, Vec<i64>) = (call.get(0)?, call.rest(1)?);
    let size = |(axis, &size): (usize, &i64)| match size {
        -1 => x.shape().get((axis + x.rank()).checked_sub(wanted.len())?).copied(),
        _ => usize::try_from(size).ok(),
    };
    let shape: Option<Vec<usize>> = wanted.iter().enumerate().map(size).collect();
    x.expand(&shape.with_context(|| format!("shape {:?} cannot expand to {wanted:?}", x.shape()))?)
}

fn register_joins(library: &mut Library) {
    library.function(
        "cat(tensors, dim?)",
        "Joins tensors along an axis that they have (0 unless given).",
        "cat([ones(2), zeros(3)])",
        |call| Tensor::cat(&parts(call)?, call.get_or(1, 0)?),
    );
    library.function(
        "stack(tensors, dim?)",
        "Joins tensors of one shape along a new axis (0 unless given).",
        "stack([ones(2), zeros(2)])",
        |call| Tensor::stack(&parts(call)?, call.get_or(1, 0)?),
    );
    library.function(
        "split(x, size, dim?)",
        "Cuts an axis into parts of `size`. The last may be shorter.",
        "arange(5).split(2)",
        |call| split(&call.get(0)?, call.get(1)?, call.get_or(2, 0)?),
    );
    library.function(
        "chunk(x, chunks, dim?)",
        "Cuts an axis into at most `chunks` parts of one size. The last may be shorter.",
        "arange(6).chunk(3)",
        |call| {
            let (x, count, axis): (Tensor, usize, _) =
                (call.get(0)?, call.get(1)?, call.get_or(2, 0)?);
            ensure!(count > 0, "a tensor cannot be cut into 0 chunks");
            split(&x, axis_length(&x, axis)?.div_ceil(count).max(1), axis)
        },
    );
    library.function(
        "unbind(x, dim?)",
        "The slices along an axis (0 unless given), each without that axis.",
        "eye(2).unbind(1)",
        |call| {
            let axis = call.get_or(1, 0)?;
            let parts = split(&call.get(0)?, 1, axis)?;
            parts.iter().map(|part| part.squeeze(Some(axis))).collect::<Result<Vec<_>>>()
        },
    );
    library.function(
        "repeat_interleave(x, repeats, dim?)",
        "Repeats each position along an axis, or each element of the flattened `x`. `repeats` is one \
         count, or one for each position.",
        "arange(3).repeat_interleave([2, 0, 1])",
        repeat_interleave,
    );
    library.function(
        "repeat(x, times...)",
        "Tiles `x` so many times along each axis.",
        "arange(2).repeat(2, 3)",
        |call| repeat(&call.get(0)?, &call.rest(1)?),
    );
    library.function(
        "pad(x, amounts, value?)",
        "Surrounds `x` with zeros, or with `value`. `amounts` has a pair for each axis from the last: `[left, right, top, bottom]`.",
        "pad(ones(2, 2), [1, 1, 0, 1])",
        |call| pad(call.get(0)?, &call.get::<Vec<usize>>(1)?, call.get_or(2, Number::Whole(0))?),
    );
    library.function(
        "roll(x, shifts, dims?)",
        "Shifts along an axis, and what falls off one end comes in at the other. Two arrays shift several axes.",
        "arange(5).roll(1)",
        |call| {
            let (x, shifts): (Tensor, Vec<i64>) = (call.get(0)?, call.one_or_many(1)?.unwrap_or_default());
            match call.one_or_many(2)? {
                Some(axes) => roll(x, &shifts, &axes),
                None => roll(x.view(&[-1])?, &shifts, &[0])?.reshape(x.shape()),
            }
        },
    );
}

fn parts(call: &Call) -> Result<Vec<Tensor>> {
    match call.values()[0].is_array() {
        true => together(&call.get::<Vec<Value>>(0)?, call.interpreter, "each item of `tensors`"),
        false => call.get(0),
    }
}

pub fn axis_length(x: &Tensor, axis: isize) -> Result<usize> {
    Ok(x.shape()[x.axis(axis)?])
}

fn split(x: &Tensor, size: usize, axis: isize) -> Result<Vec<Tensor>> {
    ensure!(size > 0, "a tensor cannot be cut into parts of size 0");
    let length = axis_length(x, axis)?;
    check_item_count(length.div_ceil(size))?;
    (0..length).step_by(size).map(|start| x.narrow(axis, start, size.min(length - start))).collect()
}

fn repeat(x: &Tensor, times: &[usize]) -> Result<Tensor> {
    ensure!(
        times.len() >= x.rank(),
        "repeat needs a count for each axis of shape {:?}, not {times:?}",
        x.shape()
    );
    let mut x = x.reshape(&[&vec![1; times.len() - x.rank()], x.shape()].concat())?;
    for (axis, &count) in times.iter().enumerate() {
        let (mut shape, at) = (x.shape().to_vec(), axis as isize);
        shape.insert(axis, count);
        x = x.unsqueeze(at)?.expand(&shape)?.flatten(at, at + 1)?;
    }
    x.copy()
}

fn repeat_interleave(call: &Call) -> Result<Tensor> {
    let (x, axis) = match (call.get::<Tensor>(0)?, call.optional(2)?) {
        (x, Some(axis)) => (x.clone(), x.axis(axis)?),
        (x, None) => (x.flatten(0, -1)?, 0),
    };
    let counts: Vec<usize> = call.get(1).map(|count| vec![count]).or_else(|_| call.get(1))?;
    if let [times] = counts[..] {
        let y = x.repeat_each(axis, times)?;
        return if y.shares_memory_with(&x) { y.copy() } else { Ok(y) };
    }
    let (given, length) = (counts.len(), x.shape()[axis]);
    ensure!(given == length, "repeat_interleave got {given} counts for {length} positions");
    let total = counts.iter().copied().fold(0, usize::saturating_add);
    // A total that memory cannot hold is refused here, before its positions are listed.
    drop(Tensor::empty_as(&[total], DType::I64)?);
    let sources =
        (0_i64..).zip(counts).flat_map(|(place, times)| std::iter::repeat_n(place, times));
    x.take(axis, &Tensor::from_numbers(sources, &[total], DType::I64)?)
}

pub fn pad_axis(
    x: &Tensor,
    axis: isize,
    before: usize,
    after: usize,
    value: Number,
) -> Result<Tensor> {
    let border = |width| {
        let mut shape = x.shape().to_vec();
        shape[x.axis(axis)?] = width;
        Tensor::full_as(&shape, value, x.dtype().making_room_for(value))
    };
    Tensor::cat(&[border(before)?, x.clone(), border(after)?], axis)
}

fn pad(mut x: Tensor, amounts: &[usize], value: Number) -> Result<Tensor> {
    let (pairs, odd) = amounts.as_chunks();
    ensure!(odd.is_empty(), "pad takes two amounts for each axis, not {amounts:?}");
    for (from_end, &[before, after]) in (1..).zip(pairs) {
        x = pad_axis(&x, -from_end, before, after, value)?;
    }
    Ok(x)
}

fn roll(mut x: Tensor, shifts: &[i64], axes: &[isize]) -> Result<Tensor> {
    ensure!(shifts.len() == axes.len(), "roll needs one axis for each shift");
    for (&shift, &axis) in shifts.iter().zip(axes) {
        let length = axis_length(&x, axis)?;
        let moved = shift.rem_euclid(length.max(1) as i64) as usize;
        x = Tensor::cat(
            &[x.narrow(axis, length - moved, moved)?, x.narrow(axis, 0, length - moved)?],
            axis,
        )?;
    }
    Ok(x)
}

pub fn positions(call: &Call, index: usize) -> Result<Tensor> {
    match Plain::of(&call.values()[index], call.interpreter)? {
        Some(plain) => plain.tensor(plain.type_beside(DType::I64)),
        None => call.get(index),
    }
}

fn register_picks(library: &mut Library) {
    library.function(
        "narrow(x, dim, start, length)",
        "`length` positions along an axis, from `start`.",
        "arange(5).narrow(0, 1, 3)",
        |call| call.get::<Tensor>(0)?.narrow(call.get(1)?, call.get(2)?, call.get(3)?),
    );
    library.function(
        "select(x, dim, index)",
        "One position along an axis, which is dropped.",
        "eye(3).select(1, 0)",
        |call| call.get::<Tensor>(0)?.select(call.get(1)?, call.get(2)?),
    );
    library.function(
        "index_select(x, dim, index)",
        "The slices at the given positions along an axis.",
        "eye(3).index_select(0, [2, 0])",
        |call| call.get::<Tensor>(0)?.index_select(call.get(1)?, &positions(call, 2)?),
    );
    library.function(
        "gather(x, dim, index)",
        "Picks one element for each element of `index`. Along axis 1, `out[i][j] = x[i][index[i][j]]`.",
        "tensor([[1, 2], [3, 4]]).gather(1, [[1], [0]])",
        |call| call.get::<Tensor>(0)?.gather(call.get(1)?, &positions(call, 2)?),
    );
    library.function(
        "flip(x, dims?)",
        "Reverses one axis (0 unless given), or an array of axes.",
        "arange(4).flip(0)",
        |call| {
            let reverse = |x: Tensor, axis| {
                let backwards = Tensor::sequence(-1, -1, axis_length(&x, axis)?)?;
                x.take(x.axis(axis)?, &backwards)
            };
            call.one_or_many(1)?.unwrap_or(vec![0]).into_iter().try_fold(call.get(0)?, reverse)
        },
    );
}
