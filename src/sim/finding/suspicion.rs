//! Code that CUDA allows, or that usually works, but that is hardly ever meant.
//!
//! Each of these is a warning, and its rule asks for more evidence than the code alone gives.

use serde::Serialize;

use super::{Mistake, Point, Scene, Subject};
use crate::report::Diagnostic;
use crate::report::words::counted;
use crate::sim::bytecode::Span;
use crate::sim::program::Site;

/// Legal, but probably wrong
#[derive(Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Suspicion {
    /// A warning: one `extern __shared__` array reads what another has written over its values.
    SharedArraysOverlap {
        array: String,
        other: String,
        #[serde(skip)]
        declared: Span,
    },
    /// A warning: a halving tree never reads some elements, since its width is not a power of two.
    TreeDropsElements { array: Subject, width: u64, dropped: Vec<u64> },
    /// A warning: every thread starts the same sequence of random numbers.
    OneRandomStream,
    /// A warning: the number of blocks is rounded down, and no thread reaches the last elements.
    UnreachedTail { array: Subject, reached: u64, length: u64, threads: u64 },
    /// A warning: `cudaMemset` repeats a byte where a number was meant.
    MemsetOfNumber { value: i64, result: String },
    /// A warning: a product of `int`s overflows on the host before it is widened to 64 bits.
    ProductOverflows { left: i64, right: i64 },
}

impl Mistake for Suspicion {
    fn wording(&self, scene: &Scene) -> Diagnostic {
        let warning = |message: &str, label: &str| scene.state(None, message, label).into_warning();
        match self {
            Self::SharedArraysOverlap { array, other, declared } => {
                let message = format!("`{array}` and `{other}` are the same memory");
                Diagnostic::warning(None, message)
                    .at_span(scene.program, *declared, "every `extern __shared__` array starts at the same byte")
                    .at(scene.program, scene.site, format!("this reads what was written to `{other}`"))
                    .help("declare one array, and make the second a pointer past the end of the first")
            }
            Self::TreeDropsElements { array, width, dropped } => {
                let elements: Vec<_> = dropped.iter().map(|&at| array.element(at as i64)).collect();
                let message = format!("this tree leaves out {}", elements.join(", "));
                warning(
                    &message,
                    &format!("halving {width} comes to an odd width, and rounds down"),
                )
                .help(format!(
                    "start from {}, and add only the elements that exist; or use blocks of a \
                         power of two",
                    width.next_power_of_two() / 2
                ))
            }
            Self::OneRandomStream => {
                let label = "the seed, the sequence and the offset are the same in each";
                warning("all threads draw the same random numbers", label)
                    .help("give each thread its own sequence: `curand_init(seed, i, 0, &state)`")
            }
            Self::UnreachedTail { array, reached, length, threads } => {
                let rest = counted(length - reached, "element");
                let message =
                    format!("no thread reaches {rest} of the {length} in {}", array.quoted());
                warning(&message, &format!("this starts only {}", counted(threads, "thread")))
                    .help("round the number of blocks up: (n + threads - 1) / threads")
            }
            Self::MemsetOfNumber { value, result } => {
                let message = format!("`cudaMemset` makes each element {result}, not {value}");
                warning(&message, "it sets every byte, not every element")
                    .help("fill the array in a kernel, or copy it from the host")
            }
            Self::ProductOverflows { left, right } => {
                let (product, wrapped) = (left * right, (left * right) as i32);
                let message = format!("{left} * {right} is {product}, which does not fit an `int`");
                warning(&message, &format!("this wraps to {wrapped} before it is widened"))
                    .help("widen a factor first, as in `(long long)a * b`")
            }
        }
    }
}

/// If an unset value began at `allocation`, blames the scene's `cudaMemset`, which was given a number
/// of elements of `size` bytes in place of their bytes.
pub fn explain_short_fill(
    unset: &mut Diagnostic,
    scene: &Scene,
    allocation: Site,
    (bytes, size): (u64, u64),
) {
    let program = scene.program;
    let Some(made) = program.label(program.span(allocation), "") else { return };
    if unset
        .labels
        .iter()
        .any(|it| (&it.source.name, &it.bytes) == (&made.source.name, &made.bytes))
    {
        let label = format!("this sets only {bytes} of its {} bytes", bytes * size);
        unset.labels.splice(..0, program.label(program.span(scene.site), label));
        unset.notes.retain(|note| !note.starts_with("help: "));
        unset.notes.push("help: `cudaMemset` counts bytes: multiply by `sizeof`".to_owned());
    }
}
