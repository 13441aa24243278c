//! Functions that ask about a tensor, or take its values out.

use std::any::TypeId;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};

use super::convert::{item, pair, plain_number, to_arrays};
use super::shapes::axis_length;
use crate::language::{Call, FromValue, IntoValue, Library, Value};
use crate::library::finding::{CallFinding, ambiguous};
use crate::report::words::with_article;
use crate::report::{Finding, Grid, index_at};
use crate::tensor::{DType, Device, Number, Sparse, Tensor};

const INTRODUCTION: &str = "A tensor has the properties `shape`, `ndim`, `len`, `numel`, `dtype`, \
    `device`, `is_sparse`, `T`, `mT`, `data`, `grad` and `requires_grad`.\n\n\
    `x[1]`, `x[-1, 2]`, `x[:, 1:3]`, `x[..., None]` and `x[::2]` share memory with `x`. `x[[-1, 0]]`, \
    `x[rows, columns]` and `x[x > 0]` copy. All of them can be assigned to. \
    `for row in x` walks the first axis.";

/// PyTorch's defaults for `allclose`, with more room near zero, since sums differ between devices.
const RELATIVE_TOLERANCE: f64 = 1e-5;
const ABSOLUTE_TOLERANCE: f64 = 1e-6;

pub fn register(library: &mut Library) {
    library.topic("Inspecting", INTRODUCTION);
    library.property("shape", |x: &Tensor| Ok(x.shape().to_vec()));
    library.property("ndim", |x: &Tensor| Ok(x.rank()));
    library.property("len", |x: &Tensor| axis_length(x, 0));
    library.property("numel", |x: &Tensor| Ok(x.numel()));
    library.property("device", |x: &Tensor| Ok(x.device().name()));
    register_questions(library);
    register_values(library);
    register_checks(library);
}

fn register_questions(library: &mut Library) {
    library.function(
        "size(x, dim?)",
        "The shape, or the size of one axis.",
        "zeros(2, 3).size(1)",
        |call| {
            let x: Tensor = call.get(0)?;
            Ok(match call.optional(1)? {
                Some(axis) => axis_length(&x, axis)?.into_value(),
                None => x.shape().to_vec().into_value(),
            })
        },
    );
    library.function("dim(x)", "The number of axes.", "zeros(2, 3).dim()", |call| {
        Ok(call.get::<Tensor>(0)?.rank())
    });
    library.function(
        "len(x)",
        "The size of the first axis, or the length of an array or a string.",
        "len(zeros(2, 3))",
        |call| match Tensor::from_value(&call.values()[0], call.interpreter)? {
            Some(x) if x.rank() > 0 => axis_length(&x, 0),
            Some(_) => bail!("a single number has no length"),
            None => bail!(
                "{} has no length",
                with_article(&call.interpreter.type_name(&call.values()[0]))
            ),
        },
    );
    library.function("numel(x)", "The number of elements.", "zeros(2, 3).numel()", |call| {
        Ok(call.get::<Tensor>(0)?.numel())
    });
    library.function(
        "stride(x)",
        "How many elements apart in memory the neighbours along each axis are.",
        "zeros(2, 3).T.stride()",
        |call| Ok(call.get::<Tensor>(0)?.strides().to_vec()),
    );
    library.function(
        "is_contiguous(x)",
        "Whether the elements lie in memory row after row.",
        "zeros(2, 3).T.is_contiguous()",
        |call| Ok(call.get::<Tensor>(0)?.is_contiguous()),
    );
    library.function(
        "shares_memory(a, b)",
        "Whether two tensors or sparse matrices use the same memory.",
        "a = zeros(6);  shares_memory(a, a.reshape(2, 3))",
        |call| {
            let tensors = |index| match call.is::<Sparse>(index) {
                true => call.get(index).map(|m: Sparse| vec![m.offsets, m.columns, m.values]),
                false => call.get(index).map(|x: Tensor| vec![x]),
            };
            let (first, second) = (tensors(0)?, tensors(1)?);
            Ok(first.iter().any(|a| second.iter().any(|b| a.shares_memory_with(b))))
        },
    );
    library.function(
        "device()",
        "Where tensors are computed now: `\"cpu\"`, `\"gpu\"` or `\"sim\"`.",
        "device()",
        |_| Ok(Device::current().name()),
    );
    library.function(
        "on_gpu()",
        "Whether the device is a real GPU.",
        "size = if on_gpu() { 4096 } else { 256 }",
        |_| Ok(Device::current().is_gpu()),
    );
    library.function(
        "synchronize()",
        "Waits until the device has done all that it was asked to.",
        "synchronize()",
        |_| Device::current().synchronize(),
    );
}

fn register_values(library: &mut Library) {
    // Rhai's own gives a float.
    library.replace("int(x)", &[TypeId::of::<f64>()], whole);
    library.function(
        "item(x)",
        "The number in a tensor that has exactly one. A mask gives `true` or `false`. An `i64` gives a \
         float while that is exact, so that a count divides into a fraction; `int(x)` keeps it whole.",
        "ones(4).sum().item()",
        |call| match &call.values()[0] {
            number if plain_number(number).is_some() => Ok(number.clone()),
            _ => item(&call.get(0)?),
        },
    );
    library.function("tolist(x)", "The values as nested arrays.", "eye(2).tolist()", |call| {
        to_arrays(&call.get(0)?)
    });
    library.function(
        "int(x)",
        "Drops the fraction. A single number becomes a whole number, which can index an array. \
         A larger tensor becomes `i64`.",
        "[\"cat\", \"dog\"][int(tensor(1.7))]",
        whole,
    );
    library.function(
        "float(x)",
        "A whole number, a truth value or a string of digits as a float, or a tensor as `f32`.",
        "float(1) / 2",
        |call| match number(call)? {
            Some(number) => Ok(number.into()),
            None => Ok(call.get::<Tensor>(0)?.float()?.into_value()),
        },
    );
    library.function(
        "nonzero(x)",
        "The positions of the elements of a vector that are not zero.",
        "nonzero([0, 5, 0, 7])",
        |call| match call.get::<Tensor>(0)? {
            x if x.rank() <= 1 => x.nonzero(),
            _ => Err(ambiguous(
                "nonzero",
                ["positions counted row after row", "x.flatten().nonzero()"],
                ["a row of indices for each element", "x.argwhere()"],
            )),
        },
    );
    library.function(
        "argwhere(x)",
        "A row for each element that is not zero, with its index along each axis.",
        "argwhere([[0, 5], [7, 0]])",
        |call| argwhere(&call.get(0)?),
    );
}

fn argwhere(x: &Tensor) -> Result<Tensor> {
    let (positions, shape) = (x.nonzero()?, x.shape());
    let index = |position: usize, axis: usize| {
        position / shape[axis + 1..].iter().product::<usize>() % shape[axis]
    };
    let rows = positions.numbers()?.flat_map(|position| {
        (0..shape.len()).map(move |axis| index(position.to_f64() as usize, axis))
    });
    Tensor::from_numbers(rows, &[positions.numel(), shape.len()], DType::I64)
}

/// Argument 0, if it is a plain number or a string that spells one.
fn number(call: &Call) -> Result<Option<f64>> {
    let Ok(text) = call.values()[0].as_immutable_string_ref() else {
        return Ok(plain_number(&call.values()[0]));
    };
    text.trim()
        .parse()
        .ok()
        .with_context(|| format!("{:?} is not a number", text.as_str()))
        .map(Some)
}

fn whole(call: &Call) -> Result<Value> {
    let number = match number(call)? {
        Some(_) if call.is::<i64>(0) => return call.get(0),
        Some(number) => number,
        None => {
            let x: Tensor = call.get(0)?;
            if x.numel() != 1 {
                return Ok(x.to(DType::I64)?.into_value());
            }
            match x.number()? {
                Number::Whole(whole) if let Ok(whole) = i64::try_from(whole) => {
                    return Ok(whole.into());
                }
                number => number.to_f64(),
            }
        }
    };
    ensure!(number.abs() < i64::MAX as f64, "{number:e} cannot be a whole number");
    Ok((number as i64).into())
}

fn register_checks(library: &mut Library) {
    library.function(
        "equal(a, b)",
        "Whether two tensors have the same shape and exactly the same values.",
        "equal(ones(2), [1, 1])",
        |call| Ok(difference(call, 0.0, 0.0)?.is_none()),
    );
    library.function(
        "allclose(a, b, rtol?, atol?)",
        "Whether two tensors have the same shape, and each `a` is within `atol + rtol * |b|` of its `b`. \
         The defaults are 1e-5 and 1e-6. NaN is close to nothing.",
        "allclose(sqrt(tensor(2)) ** 2, 2)",
        |call| Ok(far_apart(call)?.is_none()),
    );
    library.function(
        "assert_close(a, b, rtol?, atol?)",
        "Unless `allclose` holds, stops with an error that shows `a` beside the expected `b`, with the differences marked.",
        "assert_close(ones(3).sum(), 3)",
        |call| match far_apart(call)? {
            Some(difference) => Err(difference),
            None => Ok(()),
        },
    );
}

fn far_apart(call: &Call) -> Result<Option<Error>> {
    difference(call, call.get_or(2, RELATIVE_TOLERANCE)?, call.get_or(3, ABSOLUTE_TOLERANCE)?)
}

/// The first way in which arguments 0 and 1 differ by more than the tolerances.
fn difference(call: &Call, relative: f64, absolute: f64) -> Result<Option<Error>> {
    let [a, b] = pair(call, [0, 1])?;
    if a.shape() != b.shape() {
        let (a, b) = (a.shape(), b.shape());
        return Ok(Some(anyhow!("the tensors differ: their shapes are {a:?} and {b:?}")));
    }
    let is_near =
        |distance: f64, b: f64| b.is_finite() && distance <= absolute + relative * b.abs();
    let floats_close = |a: f64, b: f64| a == b || is_near((a - b).abs(), b);
    let close = |a: Number, b: Number| match (a, b) {
        (Number::Whole(x), Number::Whole(y)) => x == y || is_near(x.abs_diff(y) as f64, b.to_f64()),
        _ => floats_close(a.to_f64(), b.to_f64()),
    };
    // The usual case, in which no element needs decoding.
    if [a.dtype(), b.dtype()] == [DType::F32; 2]
        && a.to_vec()?.into_iter().zip(b.to_vec()?).all(|(a, b)| floats_close(a.into(), b.into()))
    {
        return Ok(None);
    }
    let parts = match [a.dtype(), b.dtype()].contains(&DType::Complex) {
        true => ["the real part of ", "the imaginary part of "]
            .into_iter()
            .zip(a.parts()?.into_iter().zip(b.parts()?))
            .collect(),
        false => vec![("", (a, b))],
    };
    for (part, (a, b)) in parts {
        let (shape, got, wanted) =
            (a.shape(), Vec::from_iter(a.numbers()?), Vec::from_iter(b.numbers()?));
        let is_wrong = |at: usize| !close(got[at], wanted[at]);
        let Some(first) = (0..got.len()).find(|&at| is_wrong(at)) else { continue };
        let (actual, expected) =
            (|at: usize| got[at].to_string(), |at: usize| wanted[at].to_string());
        let finding = CallFinding::NotClose {
            index: index_at(first, shape),
            got: got[first].to_string(),
            wanted: wanted[first].to_string(),
            wrong: (first..got.len()).filter(|&at| is_wrong(at)).count(),
            elements: got.len(),
            part,
            picture: Grid::new(shape, &actual).beside("yours", &expected, first, &is_wrong),
        };
        return Ok(Some(finding.error()));
    }
    Ok(None)
}
