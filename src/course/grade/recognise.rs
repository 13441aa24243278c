//! Finds the anticipated mistake that a learner has made, by how the answer fails.

use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::answer::Answer;
use super::text_rules::{is_same_code, without_comments};
use super::values::Comparison;
use super::{Failure, Grader, WrongResult, program};
use crate::course::words_in;
use crate::report::{Diagnostic, Language, SourceText};

/// How closely two failures agree, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Unlike,
    /// The simulator's finding has the same code and fields, but for numbers and for names that the
    /// learner chose: `read tile[-1]` and `read s[-4]`.
    Pattern,
    /// And the same numbers are zero, which tells a thread that has work from a spare one.
    Zeros,
    Message,
    /// The whole result is the same, but for rounding that the exercise forgives.
    Result,
    Exact,
}

/// If more wrong answers than this fit equally well, their explanations are no help.
const MOST_GUESSES: usize = 2;

/// The `why` of the known wrong answers that fail most like the learner's.
#[derive(Default)]
pub struct Explanation {
    whys: Vec<String>,
    is_certain: bool,
}

impl Explanation {
    pub fn add_to(&self, found: &mut Diagnostic) {
        if self.is_certain && found.is_finding() {
            // The simulator's own advice is a guess, made without knowing the exercise.
            found.notes.retain(|note| !note.starts_with("help: "));
        }
        let lead = if self.is_certain { "" } else { "this may be a common mistake. " };
        found.notes.extend(self.whys.iter().map(|why| format!("help: {lead}{why}")));
    }
}

pub fn explain(grader: &Grader, answer: &str, failure: &Failure) -> Result<Explanation> {
    if is_same_code(answer, &grader.task.starter.text, grader.task.language) {
        return Ok(Explanation::default());
    }
    let (best, mut whys) = closest(grader, answer, failure)?;
    // If the starter fails in this way too, the learner may just not have reached that part.
    let is_certain = best >= Likeness::Result
        && whys.len() == 1
        && compare(grader, answer, failure, &grader.task.starter)? < best;
    if whys.len() > MOST_GUESSES {
        whys.clear();
    }
    Ok(Explanation { whys: whys.into_iter().map(String::from).collect(), is_certain })
}

/// The closest that any known wrong answer comes, and the explanations of those that do.
fn closest<'a>(
    grader: &Grader<'a>,
    answer: &str,
    failure: &Failure,
) -> Result<(Likeness, Vec<&'a str>)> {
    let task = grader.task;
    let (mut best, mut whys) = (Likeness::Pattern, Vec::new());
    for (known, text) in task.exercise.wrong.iter().zip(&task.wrong) {
        if known.why.is_empty() || !known.gets.is_met_by(&failure.diagnostics) {
            continue;
        }
        let mut likeness = compare(grader, answer, failure, text)?;
        if likeness >= Likeness::Result && is_coincidence(grader, answer, failure, text)? {
            likeness = Likeness::Message;
        }
        if likeness > best {
            (best, whys) = (likeness, Vec::new());
        }
        if likeness == best && !whys.contains(&&*known.why) {
            whys.push(&*known.why);
        }
    }
    Ok((best, whys))
}

/// How much like the `failure` of `answer` another answer fails, on the same case.
fn compare(
    grader: &Grader,
    answer: &str,
    failure: &Failure,
    other: &Arc<SourceText>,
) -> Result<Likeness> {
    let is_program = grader.task.exercise.arguments.is_some();
    let arrays = [answer, &other.text].map(|code| Arrays::of(code, is_program));
    // Code that does not compile fails alike in every case.
    let other = grader.try_case(&Answer::new(other), failure.case.unwrap_or(0))?.err();
    let found = other.iter().flat_map(|other| &other.diagnostics);
    let each = found.map(|found| likeness(&failure.diagnostics[0], found, &arrays));
    let results = failure.gave.as_ref().zip(other.as_ref().and_then(|other| other.gave.as_ref()));
    let is_same =
        results.is_some_and(|(a, b)| is_same_result(a, b, grader.task.exercise.tolerance));
    Ok(each.chain(is_same.then_some(Likeness::Result)).max().unwrap_or(Likeness::Unlike))
}

/// Whether two answers that give the same single wrong value part ways in a later case.
fn is_coincidence(
    grader: &Grader,
    answer: &str,
    failure: &Failure,
    other: &Arc<SourceText>,
) -> Result<bool> {
    let (task, elements) = (grader.task, failure.diagnostics[0].fields.get("elements"));
    let is_single = failure.gave.is_some() && elements.is_none_or(|count| count == 1);
    if !is_single || is_same_code(answer, &other.text, task.language) {
        return Ok(false);
    }
    let (own, other) =
        (Answer::new(&SourceText::new(&task.starter.name, answer)), Answer::new(other));
    for position in failure.case.unwrap_or(0) + 1..task.exercise.cases.len() {
        let gave = |answer| anyhow::Ok(grader.try_case(answer, position)?.map_err(|it| it.gave));
        match (gave(&own)?, gave(&other)?) {
            // A fault of another sort hides the value, and may be a second mistake.
            (Err(None), _) | (_, Err(None)) => break,
            (Ok(_), Ok(_)) => {}
            (Err(Some(a)), Err(Some(b))) if is_same_result(&a, &b, task.exercise.tolerance) => {}
            _ => return Ok(true),
        }
    }
    Ok(false)
}

fn is_same_result(a: &WrongResult, b: &WrongResult, tolerance: f64) -> bool {
    match (a, b) {
        (WrongResult::Value(own, a), WrongResult::Value(other, b)) => {
            let comparison = Comparison { tolerance, flat: false, equal_nan: true };
            own == other && comparison.difference("", a, b).is_none()
        }
        (WrongResult::Output(a), WrongResult::Output(b)) => {
            program::compare_output(a, b, tolerance).is_none()
        }
        _ => false,
    }
}

/// The words that a finding may call an answer's arrays by. What a helper or a pointer calls one
/// is not among them.
struct Arrays {
    all: Vec<String>,
    shared: Vec<String>,
}

impl Arrays {
    fn of(code: &str, is_program: bool) -> Self {
        let code = without_comments(code, Language::Cuda);
        let declared = |keyword| {
            let heads =
                code.split(keyword).skip(1).filter_map(|rest| rest.split(['{', ';']).next());
            heads.flat_map(words_in).map(String::from)
        };
        let all = match is_program {
            true => words_in(&code).map(String::from).collect(),
            false => ["__global__", "__shared__", "__constant__"]
                .into_iter()
                .flat_map(declared)
                .collect(),
        };
        Self { all, shared: declared("__shared__").collect() }
    }
}

/// Whether a name in one answer and a name in another can be those of one array.
fn correspond([own, other]: [&Value; 2], [ours, theirs]: &[Arrays; 2]) -> bool {
    let has = |names: &[String], name: &Value| names.iter().any(|it| name == it);
    own == other
        || !has(&theirs.all, own)
            && !has(&ours.all, other)
            && has(&ours.shared, own) == has(&theirs.shared, other)
}

fn likeness(a: &Diagnostic, b: &Diagnostic, arrays: &[Arrays; 2]) -> Likeness {
    let agree = |in_zeros| {
        a.fields.iter().all(|(key, own)| match b.fields.get(key) {
            Some(other) if key == "array" => correspond([own, other], arrays),
            Some(other) => agree_but_for_numbers(own, other, in_zeros),
            None => true,
        })
    };
    if a.code != b.code {
        Likeness::Unlike
    } else if a.message == b.message {
        if a.notes == b.notes { Likeness::Exact } else { Likeness::Message }
    } else if !a.is_finding() {
        // Any mistake at all can give a wrong value, so there only the value itself is a clue.
        Likeness::Unlike
    } else if agree(true) {
        Likeness::Zeros
    } else if agree(false) {
        Likeness::Pattern
    } else {
        Likeness::Unlike
    }
}

fn agree_but_for_numbers(a: &Value, b: &Value, in_zeros: bool) -> bool {
    let agree = |(a, b)| agree_but_for_numbers(a, b, in_zeros);
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => !in_zeros || (a == 0) == (b == 0),
        (Value::Array(a), Value::Array(b)) => a.iter().zip(b).all(agree),
        (Value::Object(a), Value::Object(b)) => a.values().zip(b.values()).all(agree),
        _ => a == b,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::report::Kind;

    #[test]
    fn findings_may_differ_in_their_numbers_and_wrong_values_may_not() {
        let code = |name| {
            let kernel = "__global__ void f(float* in, float* out)";
            format!(
                "void g(float* tile) {{}} {kernel} {{ __shared__ float {name}[9]; }} // s, tile"
            )
        };
        let arrays = ["s", "tile"].map(|name| Arrays::of(&code(name), false));
        let likeness = |a, b| likeness(&a, &b, &arrays);
        let read = |thread: i32, array: &str, index: i32| {
            let fields = json!({"thread": [thread, 0, 0], "array": array, "index": index});
            Diagnostic {
                code: if index < 0 { "before-the-start" } else { "past-the-end" }.to_owned(),
                fields: Box::new(fields.as_object().unwrap().clone()),
                ..Diagnostic::error(Kind::OutOfBounds, fields.to_string())
            }
        };
        let before = || read(0, "in", -1);
        assert_eq!(likeness(before(), before().note("twice")), Likeness::Message);
        assert_eq!(likeness(read(0, "s", -1), read(0, "tile", -40)), Likeness::Zeros);
        assert_eq!(likeness(read(0, "s", -1), before()), Likeness::Unlike);
        assert_eq!(likeness(before(), read(10, "in", -4)), Likeness::Pattern);
        assert_eq!(likeness(before(), read(0, "in", 1)), Likeness::Unlike);
        assert_eq!(likeness(read(0, "in", 9), read(0, "out", 9)), Likeness::Unlike);
        let value = |got: i32| Diagnostic::error(None, format!("y is {got}, but should be 3"));
        assert_eq!(likeness(value(1), value(2)), Likeness::Unlike);
    }
}
