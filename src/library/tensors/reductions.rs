//! Functions that combine or order the values along an axis.

use anyhow::{Result, ensure};

use super::convert::{as_tensor, plain_number, together};
use super::elementwise::is_finite;
use super::operators::{like_arguments, truth};
use super::shapes::{axis_length, pad_axis};
use super::spreads;
use crate::language::{Call, IntoValue, Library, Value, record};
use crate::library::finding::ambiguous;
use crate::tensor::{Binary, DType, Number, Reduction, Tensor, Unary};

const INTRODUCTION: &str = "Without `dim` these reduce the whole tensor. `dim` is one axis or an array \
    of them, and `keepdim=true` leaves each in place with size 1. Whole numbers and masks sum to \
    `i64`, and positions are `i64` too.";

/// Reduces one axis, or all, and keeps it or not.
type Reducer = fn(&Tensor, Option<isize>, bool) -> Result<Tensor>;

pub const SAMPLE: &str = "tensor([[1, 5, 3], [4, 2, 6]])";

const REDUCERS: [(&str, &str, Reducer); 7] = [
    ("sum", "The sum.", |x, axis, keep| x.reduce(Reduction::Sum, axis, keep)),
    ("mean", "The average.", Tensor::mean_along),
    (
        "max",
        "The largest value; `argmax` gives its position. With two tensors, this is `maximum`.",
        |x, axis, keep| winner(x, [Reduction::Max, Reduction::ArgMax], axis, keep),
    ),
    (
        "min",
        "The smallest value; `argmin` gives its position. With two tensors, this is `minimum`.",
        |x, axis, keep| winner(x, [Reduction::Min, Reduction::ArgMin], axis, keep),
    ),
    ("amax", "The largest value. Values that tie share its gradient.", |x, axis, keep| {
        x.reduce(Reduction::Max, axis, keep)
    }),
    ("amin", "The smallest value. Values that tie share its gradient.", |x, axis, keep| {
        x.reduce(Reduction::Min, axis, keep)
    }),
    ("logsumexp", "`log(sum(exp(x)))`, without overflow.", log_sum_exp),
];

pub fn register(library: &mut Library) {
    library.topic("Reductions", INTRODUCTION);
    let signature = |name| format!("{name}(x, dim?, keepdim?)");
    for (name, help, reducer) in REDUCERS {
        library.function(&signature(name), help, &format!("{SAMPLE}.{name}(1)"), move |call| {
            match name {
                "max" if compares_arguments(call) => extreme(call, Binary::Maximum),
                "min" if compares_arguments(call) => extreme(call, Binary::Minimum),
                "max" | "min" if is_read_as_a_pair(call) => Err(pair_or_element(call, name)?),
                _ => like_arguments(call, reduce(call, &call.get(0)?, reducer)?),
            }
        });
    }
    spreads::register(library);
    for (name, which, how) in
        [("max", "largest", Binary::Maximum), ("min", "smallest", Binary::Minimum)]
    {
        library.function(
            &format!("{name}(a, b, more...)"),
            &format!("The {which} of several numbers, or of several tensors element by element."),
            &format!("{name}(3, 1, 4, 1.5)"),
            move |call| extreme(call, how),
        );
    }
    for (name, which, how) in
        [("argmax", "largest", Reduction::ArgMax), ("argmin", "smallest", Reduction::ArgMin)]
    {
        let help =
            format!("The position of the {which} value. A single position is a whole number.");
        library.function(&signature(name), &help, &format!("{SAMPLE}.{name}(1)"), move |call| {
            let found = reduce(call, &call.get(0)?, |x, axis, keep| x.reduce(how, axis, keep))?;
            Ok(if found.rank() == 0 {
                Value::from(found.number()?.to_f64() as i64)
            } else {
                found.into_value()
            })
        });
    }
    let tests = [
        ("all", "Whether every value is true, or not zero.", Binary::Equal),
        ("any", "Whether any value is true, or not zero.", Binary::NotEqual),
    ];
    for (name, help, test) in tests {
        library.function(
            &signature(name),
            help,
            &format!("({SAMPLE} > 1).{name}()"),
            move |call| {
                // `all` counts the zeros and wants none; `any` counts the others and wants some.
                let counted = call.get::<Tensor>(0)?.with_number(test, false)?;
                truth(
                    reduce(call, &counted, |x, axis, keep| x.reduce(Reduction::Sum, axis, keep))?
                        .with_number(test, false)?,
                )
            },
        );
    }
    library.function(
        "cumsum(x, dim?)",
        "The running total along an axis (the last unless given).",
        "cumsum([1, 2, 3, 4])",
        |call| running(call, true),
    );
    library.function(
        "cumprod(x, dim?)",
        "The running product along an axis (the last unless given).",
        "cumprod([1, 2, 3, 4])",
        |call| running(call, false),
    );
    library.function(
        "diff(x, n?, dim?, prepend?, append?)",
        "Each value less the one before it along an axis (the last unless given), `n` times over. \
         `prepend` and `append` are joined to `x` first.",
        "diff([1, 4, 9, 16])",
        diff,
    );
    register_orderings(library);
}

/// Whether the second argument of `max` or `min` is a rival of the first, and not its `dim`.
fn compares_arguments(call: &Call) -> bool {
    let is_number = |index| call.is::<i64>(index) || call.is::<f64>(index);
    let is_single = is_number(0) || as_tensor(&call.values()[0]).is_some_and(|x| x.rank() == 0);
    call.is::<Tensor>(1) || call.is::<f64>(1) || (is_single && is_number(1))
}

/// Along one axis, PyTorch's `max` and `min` give a pair: the values, and their positions.
fn is_read_as_a_pair(call: &Call) -> bool {
    call.is::<i64>(1) && call.literal_index().is_some_and(|index| (-2..2).contains(&index))
}

fn pair_or_element(call: &Call, name: &str) -> Result<anyhow::Error> {
    let (dim, index) = (call.get::<i64>(1)?, call.literal_index().unwrap_or(0));
    let arguments = if call.get_or(2, false)? { format!("{dim}, true") } else { dim.to_string() };
    let (meaning, function) = if index % 2 == 0 { ("values", "") } else { ("positions", "arg") };
    Ok(ambiguous(
        name,
        [&format!("element {index} of the values"), &format!("x.a{name}({arguments})[{index}]")],
        [&format!("all the {meaning}"), &format!("x.{function}{name}({arguments})")],
    ))
}

/// The maximum or the minimum of all the arguments.
fn extreme(call: &Call, function: Binary) -> Result<Value> {
    let values = call.values();
    let Some(numbers) = values.iter().map(plain_number).collect::<Option<Vec<f64>>>() else {
        let rivals = together(values, call.interpreter, "each rival")?;
        let result = rivals[1..]
            .iter()
            .try_fold(rivals[0].clone(), |best, next| best.binary(function, next))?;
        return like_arguments(call, result);
    };
    // The winner is handed back as it came, so a whole number stays whole and loses no digit.
    let sign = if matches!(function, Binary::Maximum) { 1.0 } else { -1.0 };
    let mut best = 0;
    for (index, number) in numbers.iter().enumerate() {
        if number.is_nan() || sign * number > sign * numbers[best] {
            best = index;
        }
    }
    Ok(values[best].clone())
}

/// The largest or smallest value. Along an axis, as in PyTorch, the first of those that tie takes
/// the whole gradient.
fn winner(
    x: &Tensor,
    [value, position]: [Reduction; 2],
    axis: Option<isize>,
    keep: bool,
) -> Result<Tensor> {
    match axis.filter(|_| Tensor::tracks(&[x])) {
        None => x.reduce(value, axis, keep),
        Some(axis) => {
            let picked = x.gather(axis, &x.reduce(position, Some(axis), true)?)?;
            if keep { Ok(picked) } else { picked.squeeze(Some(axis)) }
        }
    }
}

/// Applies the `dim` and `keepdim` of a call.
fn reduce(
    call: &Call,
    x: &Tensor,
    reducer: impl Fn(&Tensor, Option<isize>, bool) -> Result<Tensor>,
) -> Result<Tensor> {
    reduce_axes(x, call.one_or_many(1)?, call.get_or(2, false)?, reducer)
}

/// Reduces some axes, or all. Several are first merged into one.
pub fn reduce_axes(
    x: &Tensor,
    axes: Option<Vec<isize>>,
    keep: bool,
    reducer: impl Fn(&Tensor, Option<isize>, bool) -> Result<Tensor>,
) -> Result<Tensor> {
    let axes = match axes.as_deref() {
        None => return reducer(x, None, keep),
        Some(&[axis]) => return reducer(x, Some(axis), keep),
        Some(axes) => axes.iter().map(|&axis| x.axis(axis)).collect::<Result<Vec<_>>>()?,
    };
    let (reduced, kept): (Vec<usize>, Vec<usize>) =
        (0..x.rank()).partition(|axis| axes.contains(axis));
    ensure!(
        !axes.is_empty() && reduced.len() == axes.len(),
        "`dim` must name different axes, not {axes:?}"
    );
    let merged = x.permute(&[&kept[..], &reduced].concat())?.flatten(kept.len() as isize, -1)?;
    let result = reducer(&merged, Some(-1), false)?;
    if keep {
        reduced.iter().try_fold(result, |result, &axis| result.unsqueeze(axis as isize))
    } else {
        Ok(result)
    }
}

fn log_sum_exp(x: &Tensor, axis: Option<isize>, keep: bool) -> Result<Tensor> {
    let x = &x.cast(x.dtype().with_fractions())?;
    // An infinite largest value is left in, where subtracting it would give NaN.
    let largest = x.detach().reduce(Reduction::Max, axis, true)?;
    let largest = largest.keep(&is_finite(&largest)?)?;
    let logarithm = x.sub(&largest)?.exp()?.reduce(Reduction::Sum, axis, keep)?.log()?;
    logarithm.add(&largest.reshape(logarithm.shape())?)
}

/// Each round combines a value with what lies twice as far back as in the round before. Nothing is
/// divided, so a product's gradient is right at zeros too.
fn running(call: &Call, is_sum: bool) -> Result<Tensor> {
    let (start, combine): (i64, fn(&Tensor, &Tensor) -> _) =
        if is_sum { (0, Tensor::add) } else { (1, product_after) };
    let (x, axis): (Tensor, _) = (call.get(0)?, call.get_or(1, -1)?);
    let (length, dtype) = (axis_length(&x, axis)?, Reduction::Sum.result_type(x.dtype()));
    let mut x = x.cast(dtype.promote(if dtype.is_float() { DType::F32 } else { dtype })?)?;
    if is_sum && let Some(total) = x.scanned(axis)? {
        return total.cast(dtype);
    }
    let mut distance = 1;
    while distance < length {
        let earlier = x.narrow(axis, 0, length - distance)?;
        x = combine(&x, &pad_axis(&earlier, axis, distance, 0, start.into())?)?;
        distance *= 2;
    }
    x.cast(dtype)
}

/// After a zero, a product stays zero, even where the later factors overflow among themselves.
fn product_after(later: &Tensor, earlier: &Tensor) -> Result<Tensor> {
    if !later.dtype().is_float() {
        return later.mul(earlier);
    }
    let overflows = later.unary(Unary::Abs)?.with_number(Binary::Equal, f64::INFINITY)?;
    later.keep(&overflows.binary(Binary::And, &earlier.not()?)?.not()?)?.mul(earlier)
}

fn diff(call: &Call) -> Result<Tensor> {
    let axis = call.get_or(2, -1)?;
    let parts = [call.optional(3)?, Some(call.get(0)?), call.optional(4)?];
    let mut x = Tensor::cat(&Vec::from_iter(parts.into_iter().flatten()), axis)?;
    let less = if x.dtype() == DType::Bool { Binary::NotEqual } else { Binary::Sub };
    for length in (0..axis_length(&x, axis)?).rev().take(call.get_or(1, 1)?) {
        x = x.narrow(axis, 1, length)?.binary(less, &x.narrow(axis, 0, length)?)?;
    }
    Ok(x)
}

fn register_orderings(library: &mut Library) {
    let order = |call: &Call| {
        sorted_positions(&call.get(0)?, call.get_or(1, -1)?, call.get_or(2, false)?, usize::MAX)
    };
    library.function(
        "argsort(x, dim?, descending?)",
        "The positions that would put an axis (the last unless given) in order.",
        "argsort(tensor([30, 10, 20]))",
        order,
    );
    library.function(
        "sort(x, dim?, descending?)",
        "Puts an axis in order, and gives `.values` and `.indices`. An array is sorted in place.",
        "sort(tensor([30, 10, 20])).values",
        move |call| picked(call, call.get_or(1, -1)?, order(call)?),
    );
    library.function(
        "topk(x, k, dim?)",
        "The `k` largest along an axis (the last unless given), as `.values` and `.indices`.",
        "topk(tensor([30, 10, 20]), 2).indices",
        |call| {
            let (x, k, axis) = (call.get(0)?, call.get(1)?, call.get_or(2, -1)?);
            picked(call, axis, sorted_positions(&x, axis, true, k)?.narrow(axis, 0, k)?)
        },
    );
}

/// As in PyTorch, `[0]` right after the call stands for `.values`, and `[1]` for `.indices`.
fn picked(call: &Call, axis: isize, positions: Tensor) -> Result<Value> {
    let values = call.get::<Tensor>(0)?.gather(axis, &positions)?;
    if call.literal_index().is_some() {
        return Ok(vec![values, positions].into_value());
    }
    Ok(record([("values", values.into_value()), ("indices", positions.into_value())]))
}

/// Sorts on the host, as far as the first `needed`. Equal values keep their order, and NaN counts as
/// the largest.
fn sorted_positions(x: &Tensor, axis: isize, descending: bool, needed: usize) -> Result<Tensor> {
    let (rows, length) = (x.detach().transpose(axis, -1)?, axis_length(x, axis)?);
    let mut positions: Vec<i64> = Vec::new();
    let keys: Vec<i128> = rows.numbers()?.map(Number::sort_key).collect();
    for row in keys.chunks(length.max(1)) {
        let mut order: Vec<i64> = (0..length as i64).collect();
        let key = |&at: &i64| (if descending { -row[at as usize] } else { row[at as usize] }, at);
        if needed < length {
            order.select_nth_unstable_by_key(needed, key);
        }
        order[..needed.min(length)].sort_unstable_by_key(key);
        positions.extend(order);
    }
    Tensor::from_bytes(bytemuck::cast_slice(&positions), rows.shape(), DType::I64)?
        .transpose(axis, -1)
}
