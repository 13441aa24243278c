//! Functions that make tensors.

use anyhow::{Result, ensure};

use super::types::typed;
use crate::language::{Call, Library};
use crate::tensor::{Category, DType, Number, Tensor, Unary, manual_seed};

const INTRODUCTION: &str = "A tensor is an N-dimensional array of numbers, by default 32-bit \
    floats. Wherever one is expected, a number or nested arrays will do. A shape is given as `2, 3` or \
    as `[2, 3]`, and a type as in `zeros(2, 3, dtype=\"i32\")`.";

type Maker = fn(&[usize], DType) -> Result<Tensor>;

pub fn register(library: &mut Library) {
    library.topic("Tensors", INTRODUCTION);
    library.function(
        "tensor(values, options?)",
        "A new tensor from a number, nested arrays or another tensor. Numbers become `f32`, and `true` and `false` a mask, unless `dtype` \
         names a type. With `requires_grad=true` it is a parameter.",
        "tensor([[1, 2], [3, 4]])",
        |call| {
            let options = call.options(1, &["dtype", "requires_grad"])?;
            let dtype = options.get::<DType>("dtype")?;
            let values = typed(call, dtype)?;
            if !options.get_or("requires_grad", false)? {
                return values.duplicate();
            }
            ensure!(dtype.is_none_or(DType::is_float), "only a tensor of floats can carry a gradient");
            values.param()
        },
    );
    let makers: [(&str, &str, Maker); 4] = [
        ("zeros", "zeros", |shape, dtype| Tensor::full_as(shape, false, dtype)),
        ("ones", "ones", |shape, dtype| Tensor::full_as(shape, true, dtype)),
        ("rand", "random numbers, spread evenly from 0 up to 1", |shape, dtype| {
            // Rounding to 16 bits must not give 1.
            let below_one = match dtype {
                DType::F16 => 1.0 - 0.5_f64.powi(11),
                DType::BF16 => 1.0 - 0.5_f64.powi(8),
                _ => return Tensor::rand(shape)?.cast(with_fractions(dtype)?),
            };
            Tensor::rand(shape)?.unary(Unary::Clamp(0.0, below_one))?.cast(dtype)
        }),
        ("randn", "normal random numbers, with mean 0 and variance 1", |shape, dtype| {
            Tensor::randn(shape)?.cast(with_fractions(dtype)?)
        }),
    ];
    for (name, content, make) in makers {
        let help = format!("A tensor of {content}.");
        library.function(
            &format!("{name}(shape..., dtype?)"),
            &help,
            &format!("{name}(2, 3)"),
            move |call| shape_and_type(call).and_then(|(shape, dtype)| make(&shape, dtype)),
        );
        let is_random = name.starts_with("rand");
        let help = match is_random {
            true => format!("`{name}` with the shape of `x` and, if that is a float, its type."),
            false => format!("`{name}` with the shape and the type of `x`."),
        };
        let example = format!("{name}_like(eye(2))");
        library.function(&format!("{name}_like(x, dtype?)"), &help, &example, move |call| {
            let x: Tensor = call.get(0)?;
            let usual = if is_random { x.dtype().with_fractions() } else { x.dtype() };
            make(x.shape(), call.get_or(1, usual)?)
        });
    }
    library.function(
        "full(shape, value, dtype?)",
        "A tensor with one value everywhere.",
        "full([2, 3], 7)",
        |call| {
            let value: Number = call.get(1)?;
            let usual = if value.category() == Category::Truth { DType::Bool } else { DType::F32 };
            Tensor::full_as(&shape(call, 0)?, value, call.get_or(2, usual)?)
        },
    );
    library.function(
        "full_like(x, value, dtype?)",
        "`full` with the shape of `x`, and with its type if that holds the value.",
        "full_like(eye(2), 7)",
        |call| {
            let (x, value): (Tensor, Number) = (call.get(0)?, call.get(1)?);
            Tensor::full_as(x.shape(), value, call.get_or(2, x.dtype().making_room_for(value))?)
        },
    );
    library.function("eye(n, dtype?)", "The identity matrix with `n` rows.", "eye(3)", |call| {
        Tensor::eye(call.get(0)?)?.cast(call.get_or(1, DType::F32)?)
    });
    register_ranges(library);
    register_random(library);
}

fn register_ranges(library: &mut Library) {
    library.function(
        "arange(start, end?, step?, dtype?)",
        "The numbers from `start` up to but not including `end`. With one argument, from 0 up to that. \
         They are `f32` unless `dtype` says otherwise: positions past 2²⁴ need `dtype=\"i64\"`.",
        "arange(0, 1, 0.25)",
        |call| {
            let (first, step) = (call.get(0)?, call.get_or(2, Number::Whole(1))?);
            let [start, end] =
                call.optional(1)?.map_or([Number::Whole(0), first], |end| [first, end]);
            Tensor::arange_as([start, end, step], call.get_or(3, DType::F32)?)
        },
    );
    library.function(
        "linspace(start, end, steps, dtype?)",
        "`steps` evenly spaced numbers from `start` to `end`, both included.",
        "linspace(-1, 1, 5)",
        |call| {
            Tensor::linspace(call.get(0)?, call.get(1)?, call.get(2)?, call.get_or(3, DType::F32)?)
        },
    );
    library.function(
        "meshgrid(a, b)",
        "Two matrices that hold every pair from two vectors. In the first, row `i` is all `a[i]`; in the second, column `j` is all `b[j]`.",
        "grid = meshgrid(arange(2), arange(3)); grid[0] * 10 + grid[1]",
        |call| {
            let (a, b): (Tensor, Tensor) = (call.get(0)?, call.get(1)?);
            let shape = [a.numel(), b.numel()];
            let stretch = |x: Tensor| x.expand(&shape)?.contiguous();
            Ok(vec![stretch(a.reshape(&[shape[0], 1])?)?, stretch(b.reshape(&[1, shape[1]])?)?])
        },
    );
    library.function(
        "one_hot(labels, num_classes)",
        "Adds a last axis with a 1 at each label and 0 elsewhere.",
        "one_hot([2, 0], 3)",
        |call| call.get::<Tensor>(0)?.one_hot(call.get(1)?),
    );
}

fn register_random(library: &mut Library) {
    library.function(
        "randint(low, high, shape?)",
        "Random whole numbers, as `i64`, from `low` up to but not including `high`. `randint(high, shape)` starts from 0.",
        "randint(0, 10, [2, 3])",
        |call| {
            if call.values()[1].is_array() {
                ensure!(call.values().len() == 2, "`randint(high, shape)` takes nothing after the shape");
                return Tensor::randint(0, call.get(0)?, &shape(call, 1)?);
            }
            Tensor::randint(call.get(0)?, call.get(1)?, &shape(call, 2)?)
        },
    );
    library.function(
        "randperm(n)",
        "The numbers from 0 to `n - 1` in a random order, as `i64`.",
        "randperm(5)",
        |call| Tensor::randperm(call.get(0)?),
    );
    let seeds = [
        ("seed", "Restarts the random numbers. One seed gives the same numbers on every device."),
        ("manual_seed", "PyTorch's name for `seed`."),
    ];
    for (name, help) in seeds {
        library.function(&format!("{name}(n)"), help, &format!("{name}(1); rand(2)"), |call| {
            call.get(0).map(manual_seed)
        });
    }
}

fn with_fractions(dtype: DType) -> Result<DType> {
    ensure!(
        dtype.is_float(),
        "random fractions need a float type, not {dtype}\nhelp: `randint` gives whole numbers"
    );
    Ok(dtype)
}

/// The arguments as a shape, with a type that is given by name or comes first.
pub fn shape_and_type(call: &Call) -> Result<(Vec<usize>, DType)> {
    match call.values().first() {
        Some(first) if first.is_string() => Ok((call.rest(1)?, call.get(0)?)),
        _ => Ok((call.rest(0)?, call.keyword("dtype")?.unwrap_or(DType::F32))),
    }
}

/// One argument that is a shape, or the length of a vector.
fn shape(call: &Call, index: usize) -> Result<Vec<usize>> {
    call.one_or_many(index).map(Option::unwrap_or_default)
}
