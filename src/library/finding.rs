//! What the library's functions find wrong with a call.

use anyhow::Result;
use serde::Serialize;

use crate::language::Call;
use crate::report::words::share_wrong;
use crate::report::{Diagnostic, Finding};

/// Calls to the library
#[derive(Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum CallFinding {
    /// A call has one meaning here and another in PyTorch, so it must be spelled out.
    AmbiguousCall { function: String, ours: Reading, pytorch: Reading },
    /// The tensors of `assert_close` differ. `index` is that of the first element that does.
    NotClose {
        index: Vec<usize>,
        got: String,
        wanted: String,
        wrong: usize,
        elements: usize,
        /// `"the real part of "`, for example.
        #[serde(skip)]
        part: &'static str,
        #[serde(skip)]
        picture: String,
    },
    /// A backward pass gives another slope than finite differences measure, or gives none.
    WrongGradient {
        input: String,
        element: Vec<usize>,
        given: Option<f64>,
        measured: f64,
        wrong: usize,
        checked: usize,
        /// The one ratio of given to measured slope, if all the wrong elements share it.
        factor: Option<f64>,
    },
}

/// One thing that a call may mean, and how to write it so that it means nothing else.
#[derive(Serialize)]
pub struct Reading {
    meaning: String,
    spelling: String,
}

/// The error for a call of `function` that has two readings, each a meaning and its spelling.
pub fn ambiguous(function: &str, ours: [&str; 2], pytorch: [&str; 2]) -> anyhow::Error {
    let [ours, pytorch] = [ours, pytorch]
        .map(|[meaning, spelling]| Reading { meaning: meaning.into(), spelling: spelling.into() });
    CallFinding::AmbiguousCall { function: function.into(), ours, pytorch }.error()
}

/// Refuses a call such as `leaky_relu(0.1)`, whose number is `x` here, if it `could_be` the
/// `setting` of PyTorch's layer. A number that a script works out is always `x`.
pub fn refuse_lone_setting(
    call: &Call,
    [function, setting]: [&str; 2],
    could_be: fn(f64) -> bool,
) -> Result<()> {
    match call.lone_literal() {
        Some(value) if call.get(0).is_ok_and(could_be) => Err(ambiguous(
            function,
            [&format!("its value at {value}"), &format!("{function}(x={value})")],
            ["a layer", &format!("{function}({setting}={value})")],
        )),
        _ => Ok(()),
    }
}

impl Finding for CallFinding {
    fn wording(&self) -> Diagnostic {
        match self {
            Self::AmbiguousCall { function, ours, pytorch } => {
                let message =
                    format!("this `{function}` is ambiguous: PyTorch reads it another way");
                Diagnostic::error(None, message)
                    .help(format!("for {}, write `{}`", ours.meaning, ours.spelling))
                    .help(format!(
                        "for {}, as in PyTorch, write `{}`",
                        pytorch.meaning, pytorch.spelling
                    ))
            }
            Self::NotClose { index, got, wanted, wrong, elements, part, picture } => {
                let place = match index.is_empty() {
                    true => "the value".to_owned(),
                    false => format!("element {index:?}"),
                };
                let message =
                    format!("the tensors differ: {part}{place} is {got}, but should be {wanted}");
                let found = Diagnostic::error(None, message);
                match elements {
                    1 => found,
                    _ => found.note(share_wrong(*wrong, *elements)).note(picture),
                }
            }
            Self::WrongGradient { input, element, given, measured, wrong, checked, factor } => {
                let message = format!(
                    "the gradient of {input} is wrong at element {element:?}: backward gave {}, but \
                     finite differences measure {}",
                    given.map_or("none".into(), four_digits),
                    four_digits(*measured)
                );
                Diagnostic::error(None, message)
                    .note(format!("{wrong} of the {checked} elements checked are wrong"))
                    .help(gradient_advice(*given, *factor))
            }
        }
    }
}

fn four_digits(number: f64) -> String {
    format!("{number:.3e}").parse().unwrap_or(number).to_string()
}

fn gradient_advice(given: Option<f64>, factor: Option<f64>) -> String {
    match (given, factor) {
        (None, _) => "if this input needs no gradient, make those that do with `param(...)`: \
                      then only they are checked"
            .into(),
        (Some(given), _) if given.is_nan() => {
            "an element that backward never writes stays NaN, so write the zeros too".into()
        }
        (_, Some(factor)) => {
            format!("each is {factor:.2} times what it should be: look for a constant or a sign")
        }
        _ => {
            "the check sends back random numbers as `dy`, and each slope must be multiplied by them"
                .into()
        }
    }
}
