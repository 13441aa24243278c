//! Functions that treat each element by itself.

use anyhow::{Result, ensure};

use super::convert::{as_tensor, exact_number, pair, plain_number};
use super::operators::{COMPARISONS, combine, compare, like_arguments, truth};
use crate::language::{Call, IntoValue, Library, Value};
use crate::library::finding::refuse_lone_setting;
use crate::nn::Pass;
use crate::tensor::{Binary, DType, Number, Tensor, Unary};

const INTRODUCTION: &str = "`+ - * / % **` work element by element, and stretch axes of size 1 to \
    fit (broadcasting). Comparisons give masks of `true` and `false`, which `&`, `|`, `^` and `!` \
    combine, and which count as 1 and 0 in arithmetic. Between whole numbers, `&`, `|` and `^` work on bits. \
    Given plain numbers, these functions return plain numbers. `PI`, `INF` and `NAN` are constants.";

/// A function of one argument: its name, what it gives, and how.
type OneArgument = (&'static str, &'static str, Unary);

#[rustfmt::skip]
const ONE_ARGUMENT: [OneArgument; 17] = [
    ("relu",       "`x` where it is above 0, and 0 elsewhere.",        Unary::Relu),
    ("sigmoid",    "`1 / (1 + exp(-x))`, which runs from 0 to 1.",     Unary::Sigmoid),
    ("tanh",       "The hyperbolic tangent, which runs from -1 to 1.", Unary::Tanh),
    ("exp",        "e to the power `x`.",                              Unary::Exp),
    ("log",        "The natural logarithm.",                           Unary::Log),
    ("sqrt",       "The square root.",                                 Unary::Sqrt),
    ("rsqrt",      "`1 / sqrt(x)`.",                                   Unary::Rsqrt),
    ("erf",        "The error function, which runs from -1 to 1.",     Unary::Erf),
    ("square",     "`x * x`.",                                         Unary::Pow(2.0)),
    ("reciprocal", "`1 / x`.",                                         Unary::Pow(-1.0)),
    ("sin",        "The sine of an angle in radians.",                 Unary::Sin),
    ("cos",        "The cosine of an angle in radians.",               Unary::Cos),
    ("abs",        "The absolute value.",                              Unary::Abs),
    ("sign",       "-1, 0 or 1.",                                      Unary::Sign),
    ("floor",      "Rounds down.",                                     Unary::Floor),
    ("ceil",       "Rounds up.",                                       Unary::Ceil),
    ("round",      "Rounds to the nearest, and a half to the even one.", Unary::Round),
];

/// The same for two arguments, with how for tensors and for numbers.
type TwoArguments = (&'static str, &'static str, Binary, fn(f64, f64) -> f64);

#[rustfmt::skip]
const TWO_ARGUMENTS: [TwoArguments; 8] = [
    ("add",     "`a + b`.",                     Binary::Add,     |a, b| a + b),
    ("sub",     "`a - b`.",                     Binary::Sub,     |a, b| a - b),
    ("mul",     "`a * b`, element by element.", Binary::Mul,     |a, b| a * b),
    ("div",     "`a / b`.",                     Binary::Div,     |a, b| a / b),
    ("pow",     "`a ** b`.",                    Binary::Pow,     f64::powf),
    ("remainder", "What is left after dividing `a` by `b`, with the sign of `b`.",
                                                Binary::Remainder, |a, b| if a % b * b < 0.0 { a % b + b } else { a % b }),
    ("maximum", "The larger of each pair.",     Binary::Maximum, |a, b| if a > b || a.is_nan() { a } else { b }),
    ("minimum", "The smaller of each pair.",    Binary::Minimum, |a, b| if a < b || a.is_nan() { a } else { b }),
];

pub fn register(library: &mut Library) {
    library.topic("Arithmetic", INTRODUCTION);
    for (name, help, function) in ONE_ARGUMENT {
        let sample = if matches!(name, "log" | "sqrt" | "rsqrt") {
            "[0.5, 1, 4]"
        } else {
            "[-1.5, 0.25, 2]"
        };
        let example = format!("{name}(tensor({sample}))");
        library.function(&format!("{name}(x)"), help, &example, move |call| apply(call, function));
    }
    library.function("neg(x)", "`-x`.", "neg(tensor([-1.5, 0.25, 2]))", |call| match plain_number(
        &call.values()[0],
    ) {
        Some(number) => Ok((-number).into()),
        None => Ok(call.get::<Tensor>(0)?.neg()?.into_value()),
    });
    for (name, base) in [("log2", 2.0_f64), ("log10", 10.0)] {
        let (help, example) =
            (format!("The logarithm to base {base}."), format!("{name}(tensor([1, {base}]))"));
        library.function(&format!("{name}(x)"), &help, &example, move |call| {
            match plain_number(&call.values()[0]) {
                Some(number) => Ok(if base == 2.0 { number.log2() } else { number.log10() }.into()),
                None => Ok(call
                    .get::<Tensor>(0)?
                    .log()?
                    .with_number(Binary::Mul, base.ln().recip())?
                    .into_value()),
            }
        });
    }
    for (name, help, function, on_numbers) in TWO_ARGUMENTS {
        let example = format!("{name}(tensor([1, 5]), 2)");
        library.function(&format!("{name}(a, b)"), help, &example, move |call| {
            match [0, 1].map(|index| plain_number(&call.values()[index])) {
                [Some(a), Some(b)] => Ok(on_numbers(a, b).into()),
                _ => like_arguments(call, combine(call, function)?),
            }
        });
    }
    for (symbol, name, function) in COMPARISONS {
        let (help, example) =
            (format!("`a {symbol} b`, as a mask."), format!("arange(3).{name}(1)"));
        library.function(&format!("{name}(a, b)"), &help, &example, move |call| {
            compare(call, function)
        });
    }
    register_limits(library);
    register_choices(library);
}

/// A plain number is worked out in 64 bits, which finite differences by hand need.
fn apply(call: &Call, function: Unary) -> Result<Value> {
    match plain_number(&call.values()[0]) {
        Some(number) => Ok(function.of(number).into()),
        None => {
            let x = call.get::<Tensor>(0)?;
            let y = x.unary(function)?;
            if function == Unary::Sigmoid {
                Pass::note_lent_squash(&x, &y);
            }
            Ok(y.into_value())
        }
    }
}

/// A value that is too large to be scaled up has no digits there to lose, and stays as it is.
fn round(call: &Call) -> Result<Value> {
    let decimals: i32 = call.get(1)?;
    if let Some(number) = plain_number(&call.values()[0]) {
        let scale = 10_f64.powi(decimals.clamp(f64::MIN_10_EXP, f64::MAX_10_EXP));
        let rounded = (number * scale).round_ties_even() / scale;
        return Ok(if rounded.is_finite() { rounded } else { number }.into());
    }
    let x: Tensor = call.get(0)?;
    if x.dtype().is_exact() && decimals >= 0 {
        return Ok(x.copy()?.into_value());
    }
    // An f32 holds the powers of ten exactly up to the tenth.
    let (dtype, is_single) =
        (x.dtype().with_fractions(), x.dtype() == DType::F32 && decimals.unsigned_abs() <= 10);
    let scale = 10_f64.powi(decimals.clamp(f64::MIN_10_EXP, -f64::MIN_10_EXP));
    let x = if is_single { x } else { x.cast(DType::F64)? };
    let rounded =
        x.with_number(Binary::Mul, scale)?.unary(Unary::Round)?.with_number(Binary::Div, scale)?;
    Ok(is_finite(&rounded)?.choose(&rounded, &x)?.cast(dtype)?.into_value())
}

/// A single number has no axes, so the 1 of `softmax(1)` can only be the layer's `dim`.
pub fn is_no_lone_axis(given: &[Value]) -> bool {
    !matches!(given, [only] if only.is_int())
}

pub fn is_finite(x: &Tensor) -> Result<Tensor> {
    x.unary(Unary::Abs)?.with_number(Binary::Less, f64::INFINITY)
}

fn register_limits(library: &mut Library) {
    library.function(
        "round(x, decimals)",
        "Rounds to so many digits after the point.",
        "round(PI, 2)",
        round,
    );
    library.function(
        "leaky_relu(x, negative_slope?)",
        "`x` where it is above 0, and `negative_slope * x` elsewhere (0.01 unless given).",
        "leaky_relu(tensor([-2, 3]), 0.1)",
        |call| {
            refuse_lone_setting(call, ["leaky_relu", "negative_slope"], |n| 0.0 < n && n < 1.0)?;
            apply(call, Unary::LeakyRelu(call.get_or(1, 0.01)?))
        },
    );
    library.function(
        "elu(x, alpha?)",
        "`x` where it is above 0, and `alpha * (exp(x) - 1)` elsewhere (1 unless given).",
        "elu(tensor([-2, 3]))",
        |call| {
            refuse_lone_setting(call, ["elu", "alpha"], |n| n > 0.0)?;
            like_arguments(call, call.get::<Tensor>(0)?.elu(call.get_or(1, 1.0)?)?)
        },
    );
    library.function(
        "softplus(x, beta?)",
        "`log(1 + exp(beta * x)) / beta`, a smooth `relu`. `beta` is 1 unless given.",
        "softplus(tensor([-1.5, 0.25, 2]))",
        |call| match call.optional(1)? {
            Some(beta) => like_arguments(call, call.get::<Tensor>(0)?.softplus(beta)?),
            None => apply(call, Unary::Softplus),
        },
    );
    library
        .function(
            "glu(x, dim?)",
            "A gated linear unit: `a * sigmoid(b)`, where `a` and `b` are the halves of an axis (the last \
             unless given).",
            "glu(tensor([4, 6, 0, 100]))",
            |call| call.get::<Tensor>(0)?.glu(call.get_or(1, -1)?),
        )
        .only_if(is_no_lone_axis);
    library.function(
        "logsigmoid(x)",
        "`log(sigmoid(x))`, which stays finite far below 0.",
        "logsigmoid(tensor([-200, 0]))",
        |call| like_arguments(call, call.get::<Tensor>(0)?.log_sigmoid()?),
    );
    for (name, help) in [
        ("clamp", "Moves each value into the range from `min` to `max`."),
        ("clip", "The same as `clamp`."),
    ] {
        library.function(
            &format!("{name}(x, min?, max?)"),
            help,
            &format!("arange(5).{name}(1, 3)"),
            |call| {
                let (low, high) =
                    (call.get_or(1, f64::NEG_INFINITY)?, call.get_or(2, f64::INFINITY)?);
                ensure!(
                    low <= high,
                    "there is nothing between a `min` of {low} and a `max` of {high}"
                );
                match as_tensor(&call.values()[0]).filter(|x| x.dtype().is_exact()) {
                    // Whole limits leave whole numbers whole.
                    Some(mut x) => {
                        for (index, function) in [(1, Binary::Maximum), (2, Binary::Minimum)] {
                            if let Some(limit) = call.optional::<Number>(index)? {
                                x = x.with_number(function, limit)?;
                            }
                        }
                        Ok(x.into_value())
                    }
                    None => apply(call, Unary::Clamp(low, high)),
                }
            },
        );
    }
    library.function(
        "isnan(x)",
        "A mask of the values that are not a number.",
        "isnan(tensor([1, NAN]))",
        |call| {
            let x: Tensor = call.get(0)?;
            truth(x.binary(Binary::NotEqual, &x)?)
        },
    );
    library.function(
        "isfinite(x)",
        "A mask of the values that are neither infinite nor NaN.",
        "isfinite(tensor([1, INF]))",
        |call| match plain_number(&call.values()[0]) {
            Some(number) => Ok(number.is_finite().into()),
            None => truth(is_finite(&call.get(0)?)?),
        },
    );
}

fn register_choices(library: &mut Library) {
    library.function(
        "where(condition, a, b)",
        "`a` where the condition is not zero, and `b` elsewhere.",
        "x = arange(4); where(x > 1, x, -1)",
        |call| {
            let [yes, no] = pair(call, [1, 2])?;
            like_arguments(call, call.get::<Tensor>(0)?.choose(&yes, &no)?)
        },
    );
    library.function(
        "masked_fill(x, mask, value)",
        "A copy of `x` with `value` where the mask is not zero.",
        "ones(3).masked_fill([0, 1, 0], -INF)",
        |call| {
            let x: Tensor = call.get(0)?;
            let Some(number) = exact_number(&call.values()[2]) else {
                return call.get::<Tensor>(1)?.choose(&call.get(2)?, &x);
            };
            let value = Tensor::full_as(&[], number, x.dtype().making_room_for(number))?;
            call.get::<Tensor>(1)?.choose(&value, &x.cast(value.dtype())?)
        },
    );
}
