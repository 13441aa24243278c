//! Matrix products, and other functions of a whole matrix.

use anyhow::{Result, ensure};

use super::convert::pair;
use super::operators::matmul;
use super::shapes::axis_length;
use crate::language::{Call, Function, Library};
use crate::tensor::{Binary, Precision, Tensor};

pub fn register(library: &mut Library) {
    library.topic("Matrices", "`a @ b` is the matrix product. On a GPU it runs on cuBLAS.");
    library.function(
        "matmul(a, b)",
        "`a @ b`: the product over the last two axes, for each matrix in a stack. A vector is a row on the left and a column on the right.",
        "matmul(ones(4, 2, 3), ones(3, 5)).shape",
        matmul,
    );
    library.function("mm(a, b)", "`a @ b`, for two matrices.", "mm(eye(2), ones(2, 3))", |call| {
        strict_product::<2>(call, "mm", "[rows, columns]")
    });
    library.function(
        "bmm(a, b)",
        "`a @ b`, for two stacks of equally many matrices.",
        "bmm(ones(4, 2, 3), ones(4, 3, 5)).shape",
        |call| strict_product::<3>(call, "bmm", "[matrices, rows, columns]"),
    );
    library.function(
        "cdist(a, b, p?)",
        "The distance from each row of `a` to each row of `b`, as the `p`-norm (2) of their difference. \
         Stacks of matrices broadcast. Past 2²⁴ differences, Euclidean distances come from a matrix product, \
         which rounds small ones more coarsely.",
        "cdist([[0, 0], [3, 0]], [[3, 4]])",
        |call| pair(call, [0, 1]).and_then(|[a, b]| a.cdist(&b, call.get_or(2, 2.0)?)),
    );
    library.function(
        "cosine_similarity(a, b, dim?, eps?)",
        "The cosine of the angle between vectors that lie along an axis (1). A vector counts as at least \
         `eps` (1e-8) long.",
        "cosine_similarity([[1, 0], [0, 2]], [[3, 4]])",
        |call| {
            let [a, b] = pair(call, [0, 1])?;
            a.cosine_similarity(&b, call.get_or(2, 1)?, call.get_or(3, 1e-8)?)
        },
    );
    library.function(
        "autocast(precision, work)",
        "Runs a function with the factors of products in \"tf32\" or \"bf16\", as the option `precision` does for \
         `train`. Put a whole training loop in it, `backward` included.",
        "autocast(\"bf16\", || full([1, 1], 1.001) @ ones(1, 1))",
        |call| {
            let (precision, work) = (call.get::<String>(0)?.parse::<Precision>()?, call.get::<Function>(1)?);
            precision.check()?;
            precision.scope(|| work.call(Vec::new()))
        },
    );
    library.function(
        "dot(a, b)",
        "The sum of the products of two vectors.",
        "dot([1, 2, 3], [4, 5, 6])",
        |call| vectors(call, "dot").and_then(|[a, b]| a.matmul(&b)),
    );
    library.function(
        "outer(a, b)",
        "The matrix of every product `a[i] * b[j]`.",
        "outer([1, 2], [1, 10, 100])",
        |call| vectors(call, "outer").and_then(|[a, b]| a.unsqueeze(1)?.mul(&b)),
    );
    library.function(
        "diag(x)",
        "The diagonal of a matrix, or a matrix with a vector on its diagonal.",
        "diag([1, 2, 3])",
        |call| {
            let x: Tensor = call.get(0)?;
            if let &[size] = x.shape() {
                return x.keep(&Tensor::eye(size)?);
            }
            let [rows, columns] = x.dims("diag", "[rows, columns]")?;
            let diagonal = x.view(&[-1])?.slice(0, 0, x.numel(), columns + 1)?;
            diagonal.narrow(0, 0, rows.min(columns))?.copy()
        },
    );
    for (name, side, keeps) in
        [("tril", "above", Binary::LessEqual), ("triu", "below", Binary::GreaterEqual)]
    {
        let help = format!(
            "Zeroes what lies {side} the diagonal. `diagonal` moves that line up by so many places."
        );
        library.function(
            &format!("{name}(x, diagonal?)"),
            &help,
            &format!("{name}(ones(3, 3))"),
            move |call| {
                let x: Tensor = call.get(0)?;
                let positions = |axis, start| Tensor::sequence(start, 1, axis_length(&x, axis)?);
                let diagonal = call.get_or(1, 0_i64)?.clamp(i32::MIN.into(), i32::MAX.into());
                let limits = positions(-2, diagonal)?.unsqueeze(1)?;
                x.keep(&positions(-1, 0)?.binary(keeps, &limits)?)
            },
        );
    }
}

/// A product of two tensors with `RANK` axes, which does not broadcast.
fn strict_product<const RANK: usize>(call: &Call, function: &str, axes: &str) -> Result<Tensor> {
    let [a, b] = pair(call, [0, 1])?;
    let (left, right) = (a.dims::<RANK>(function, axes)?, b.dims::<RANK>(function, axes)?);
    ensure!(
        left[..RANK - 2] == right[..RANK - 2],
        "{function} needs equally many matrices on both sides, but got shapes {left:?} and {right:?}"
    );
    a.matmul(&b)
}

fn vectors(call: &Call, function: &str) -> Result<[Tensor; 2]> {
    let both = pair(call, [0, 1])?;
    both.iter().try_for_each(|x| x.dims::<1>(function, "[length]").map(drop))?;
    Ok(both)
}
