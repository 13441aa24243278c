//! What the grader can find wrong with an answer that runs, and how each is worded.

use serde::{Serialize, Serializer};

use crate::course::expressions::significant;
use crate::report::words::{grouped, share_wrong};
use crate::report::{Diagnostic, Finding};

/// Enough to show a difference of the usual tolerance.
pub const DIGITS: usize = 6;

/// Answers to exercises
#[derive(Debug, Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Shortfall {
    /// A number differs. `name` is the graded expression, and `wrong` counts its wrong elements.
    WrongValue {
        name: String,
        index: Vec<usize>,
        got: Number,
        wanted: Number,
        wrong: usize,
        elements: usize,
    },
    /// An element of an output was never written.
    NeverWritten { name: String, index: Vec<usize>, wanted: Number, wrong: usize, elements: usize },
    /// An element was written that should have been left alone.
    Overwritten { name: String, index: Vec<usize>, wrong: usize, elements: usize },
    /// A tensor or an array has the wrong shape.
    WrongShape { name: String, got: Vec<usize>, wanted: Vec<usize> },
    /// A text or a truth value differs, or the value is of another type.
    WrongResult { name: String, got: String, wanted: String },
    /// A condition of `must` is false.
    ConditionFalse {
        condition: String,
        #[serde(skip)]
        complaint: String,
    },
    /// A count or a time is over its budget.
    OverBudget {
        count: String,
        got: Number,
        limit: Number,
        #[serde(skip)]
        what: String,
        #[serde(skip)]
        why: String,
    },
    /// One thread makes far more accesses to memory than the solution's busiest, which makes `enough`.
    WorkNotSpread { thread: u64, block: u64, accesses: u64, enough: u64 },
    /// A program prints the right result even if its kernels do nothing.
    KernelsUnused,
    /// The answer calls a function that `without` lists.
    ForbiddenCall {
        function: String,
        #[serde(skip)]
        why: String,
    },
    /// The answer holds a text that `forbids` lists.
    ForbiddenText {
        text: String,
        #[serde(skip)]
        why: String,
    },
    /// The answer lacks a text that `requires` lists.
    MissingText {
        text: String,
        #[serde(skip)]
        why: String,
    },
    /// A line of a program's output differs.
    WrongOutput { line: usize, got: String, wanted: String },
    /// A program's output ends too soon.
    MissingOutput { line: usize, wanted: String },
    /// A program's output goes on too long.
    ExtraOutput { got: String },
    /// A program's exit status differs from the solution's.
    WrongStatus { got: i32, wanted: i32 },
}

/// It serialises as a number, or as `"NaN"`, `"inf"` or `"-inf"`, which JSON has no numbers for.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.is_finite() {
            true => serializer.serialize_f64(self.0),
            false => serializer.collect_str(&self.0),
        }
    }
}

impl Finding for Shortfall {
    fn wording(&self) -> Diagnostic {
        let error = |message: String| Diagnostic::error(None, message);
        let advised = |found: Diagnostic, why: &str| match why {
            "" => found,
            _ => found.help(why),
        };
        let text = |number: &Number| significant(number.0, DIGITS);
        match self {
            Self::WrongValue { name, index, got, wanted, wrong, elements } => {
                let fault = format!("is {}, but should be {}", text(got), text(wanted));
                of_element(name, index, &fault, *wrong, *elements)
            }
            Self::NeverWritten { name, index, wanted, wrong, elements } => {
                let fault = format!("was never written, but should be {}", text(wanted));
                of_element(name, index, &fault, *wrong, *elements)
            }
            Self::Overwritten { name, index, wrong, elements } => {
                of_element(name, index, "was written, but should be left alone", *wrong, *elements)
            }
            Self::WrongShape { name, got, wanted } => {
                error(format!("{name} has shape {got:?}, but should have {wanted:?}"))
            }
            Self::WrongResult { name, got, wanted } => {
                error(format!("{name} is {got}, but should be {wanted}"))
            }
            Self::ConditionFalse { complaint, .. } => error(complaint.clone()),
            Self::OverBudget { count, got, limit, what, why } => {
                let name = if what.is_empty() { count } else { &format!("the figure for {what}") };
                let (got, limit) = (significant(got.0, 4), significant(limit.0, 4));
                let over = error(format!("over budget: {name} is {got}, and the limit is {limit}"));
                advised(over.note("the values are right"), why)
            }
            Self::WorkNotSpread { thread, block, accesses, enough } => error(format!(
                "one thread does the work of many: thread {thread} of block {block} makes {} \
                 accesses to memory, and none needs more than {}",
                grouped(accesses),
                grouped(enough)
            ))
            .note("the values are right, but a launch lasts as long as its busiest thread")
            .help("give each thread its own part of the work, by its index"),
            Self::KernelsUnused => error("the host does the work, not the GPU".to_owned())
                .note("the output is right even when every kernel is left out")
                .help("launch a kernel that works the result out, and print what it gives"),
            Self::ForbiddenCall { function, why } => advised(
                error(format!("this exercise is to be done without calling `{function}`")),
                why,
            ),
            Self::ForbiddenText { text, why } => {
                advised(error(format!("this exercise is to be done without `{text}`")), why)
            }
            Self::MissingText { text, why } => {
                let message = format!("the values are right, but this exercise needs `{text}`");
                advised(error(message), why)
            }
            Self::WrongOutput { line, got, wanted } => {
                error(format!("line {line} of the output is `{got}`, but should be `{wanted}`"))
            }
            Self::MissingOutput { line, wanted } => {
                error(format!("line {line} of the output is missing, but should be `{wanted}`"))
            }
            Self::ExtraOutput { got } => {
                error(format!("the output should have ended before `{got}`"))
            }
            Self::WrongStatus { got, wanted } => {
                error(format!("the program exits with {got}, but should exit with {wanted}"))
            }
        }
    }
}

fn of_element(name: &str, index: &[usize], fault: &str, wrong: usize, of: usize) -> Diagnostic {
    let index = if index.is_empty() { String::new() } else { format!("{index:?}") };
    let found = Diagnostic::error(None, format!("{name}{index} {fault}"));
    if of == 1 { found } else { found.note(share_wrong(wrong, of)) }
}
