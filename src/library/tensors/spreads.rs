//! Variances and norms, whose arguments come in another order than other reductions' do.

use anyhow::{Result, bail, ensure};

use super::operators::like_arguments;
use super::reductions::{SAMPLE, reduce_axes};
use crate::language::{Call, Library, Value};
use crate::library::finding::ambiguous;
use crate::tensor::Tensor;

type Spread = fn(&Tensor, Option<isize>, bool, f32) -> Result<Tensor>;

pub fn register(library: &mut Library) {
    let spreads: [(&str, &str, Spread); 2] = [
        (
            "var",
            "The variance of a sample: divided by one less than the count. \
             `unbiased=false` divides by the count, and `correction=c` by `c` less than it.",
            Tensor::var_along,
        ),
        ("std", "The standard deviation: the square root of `var`.", Tensor::std_along),
    ];
    for (name, help, how) in spreads {
        library.function(
            &format!("{name}(x, dim?, unbiased?, keepdim?, correction?)"),
            help,
            &format!("{SAMPLE}.{name}(1, unbiased=false)"),
            move |call| spread(call, name, how),
        );
    }
    library.function(
        "norm(x, p?, dim?, keepdim?)",
        "The Euclidean length, or with `p` the `p`-th root of the sum of `|x| ** p`. \
         `p=INF` gives the largest absolute value, and `p=0` counts the elements that are not zero. \
         A lone number that could be an axis needs its name: `p=1` or `dim=1`.",
        &format!("{SAMPLE}.norm(dim=1)"),
        norm,
    );
    library.function(
        "normalize(x, p?, dim?, eps?)",
        "Divides `x` by its `p`-norm (2) along an axis (1), or by `eps` (1e-12) if that is larger.",
        "normalize([[3, 4], [0, 0]])",
        |call| {
            call.get::<Tensor>(0)?.unit_length(
                call.get_or(1, 2.0)?,
                call.get_or(2, 1)?,
                call.get_or(3, 1e-12)?,
            )
        },
    );
}

fn spread(call: &Call, name: &str, how: Spread) -> Result<Value> {
    // As in PyTorch, `x.var(false)` passes over `dim`.
    let (axes, unbiased) = match call.optional::<Value>(2)? {
        None if call.is::<bool>(1) && !call.is_named(1) => (None, call.optional(1)?),
        _ => (call.one_or_many(1)?, call.optional::<bool>(2)?),
    };
    let keep: Option<bool> = call.optional(3)?;
    if let (Some(flag), None) = (call.optional::<bool>(2)?, keep)
        && !call.is_named(2)
    {
        let dim = call.interpreter.text(&call.values()[1])?;
        let spelled = |parameter| format!("x.{name}({dim}, {parameter}={flag})");
        return Err(ambiguous(
            name,
            ["whether the axis stays", &spelled("keepdim")],
            ["whether to divide by one less than the count", &spelled("unbiased")],
        ));
    }
    let correction = match (call.optional(4)?, unbiased) {
        (Some(_), Some(_)) => bail!("`{name}` takes `unbiased` or `correction`, but not both"),
        (Some(correction), None) => correction,
        (None, unbiased) => f32::from(unbiased.unwrap_or(true)),
    };
    let result = reduce_axes(&call.get(0)?, axes, keep.unwrap_or(false), |x, axis, keep| {
        how(x, axis, keep, correction)
    });
    like_arguments(call, result?)
}

fn norm(call: &Call) -> Result<Value> {
    let x: Tensor = call.get(0)?;
    let unnamed = |index| call.values().len() > index && !call.is_named(index);
    // An order is neither an array nor followed by `true` or `false`: these can only be axes.
    let starts_with_axes =
        unnamed(1) && (call.values()[1].is_array() || unnamed(2) && call.is::<bool>(2));
    let (p, axes, keep) = if starts_with_axes {
        (2.0, call.one_or_many(1)?, call.get_or(2, call.get_or(3, false)?)?)
    } else {
        (order(call)?, call.one_or_many(2)?, call.get_or(3, false)?)
    };
    let could_be_axis = || call.get(1).is_ok_and(|axis| x.axis(axis).is_ok());
    if unnamed(1) && axes.is_none() && could_be_axis() {
        return Err(ambiguous(
            "norm",
            [&format!("Euclidean lengths along axis {p}"), &format!("x.norm(dim={p})")],
            [&format!("the norm of order {p}"), &format!("x.norm(p={p})")],
        ));
    }
    like_arguments(call, reduce_axes(&x, axes, keep, |x, axis, keep| x.norm_along(axis, keep, p))?)
}

fn order(call: &Call) -> Result<f64> {
    if call.get::<String>(1).is_ok_and(|name| name == "fro") {
        return Ok(2.0);
    }
    let p: f64 = call.get_or(1, 2.0)?;
    ensure!(!p.is_nan(), "the order `p` of a norm cannot be NaN");
    Ok(p)
}
