//! Shapes that do not go together, and how each such mistake is worded.

use serde::Serialize;

use crate::report::{Diagnostic, Finding};

/// Shapes
#[derive(Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum ShapeMistake<'a> {
    /// Two shapes do not stretch to one. `sizes` are the first two that differ.
    CannotBroadcast { operation: &'a str, left: &'a [usize], right: &'a [usize], sizes: [usize; 2] },
    /// Two shapes have no matrix product.
    CannotMultiply { left: &'a [usize], right: &'a [usize] },
    /// The parts of a `cat` differ along an axis that is not the one joined.
    CannotJoin { left: &'a [usize], right: &'a [usize], axis: usize },
    /// The parts of a `stack` differ in shape.
    CannotStack { left: &'a [usize], right: &'a [usize] },
    /// `cat` or `stack` is given no tensors.
    NothingToJoin { operation: &'a str },
    /// A dense layer is given rows of another length than its `inputs`.
    WrongInputCount { inputs: usize, shape: &'a [usize], weight: &'a [usize] },
    /// A convolution is given pictures whose channels are not as many as its own.
    WrongChannelCount { channels: usize, shape: &'a [usize], weight: &'a [usize] },
}

impl Finding for ShapeMistake<'_> {
    fn wording(&self) -> Diagnostic {
        let error = |message: String| Diagnostic::error(None, message);
        match *self {
            Self::CannotBroadcast { operation, left, right, sizes: [m, n] } => {
                let found = error(format!(
                    "{operation} cannot combine shapes {left:?} and {right:?}: lined up from the \
                     right, sizes must be equal or 1, but {m} meets {n}"
                ));
                match operation == "mul" && right.len() == 2 && left.last() == right.first() {
                    true => found.help("for the matrix product, write @ in place of *"),
                    false => found,
                }
            }
            Self::CannotMultiply { left, right } => {
                let reason = match (left, right) {
                    ([.., columns], [rows] | [.., rows, _]) => {
                        &format!("the left has {columns} columns, but the right has {rows} rows")
                    }
                    _ => "use * for a single number",
                };
                error(format!("matmul cannot multiply shapes {left:?} and {right:?}: {reason}"))
            }
            Self::CannotJoin { left, right, axis } => error(format!(
                "cat cannot join shapes {left:?} and {right:?} along axis {axis}: the other sizes \
                 must be equal"
            )),
            Self::CannotStack { left, right } => {
                error(format!("stack needs one shape, but got {left:?} and {right:?}"))
            }
            Self::NothingToJoin { operation } => {
                error(format!("{operation} needs at least one tensor"))
            }
            Self::WrongInputCount { inputs, shape, weight } => error(format!(
                "linear({inputs}, {}) cannot take shape {shape:?}: its weight has shape {weight:?}, \
                 so the last axis must have {inputs} values",
                weight[0]
            )),
            Self::WrongChannelCount { channels, shape, weight } => error(format!(
                "conv2d({channels}, {}) cannot take shape {shape:?}: its weight has shape \
                 {weight:?}, so the pictures' channels (axis 1) must number {channels}",
                weight[0]
            )),
        }
    }
}
