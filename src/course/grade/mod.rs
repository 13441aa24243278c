//! Grades an answer by what it computes, on fresh random inputs.
//!
//! The [`Grader`] runs one `trial` for each case. In a nested `Result`, the outer error is the
//! exercise's own fault or Ctrl-C, and the inner one is the answer's.

mod answer;
mod conduct;
mod example;
mod finding;
mod program;
mod recognise;
mod text_rules;
mod trial;
mod values;

use std::cell::OnceCell;
use std::sync::Arc;

use anyhow::Result;

pub use trial::Limits;

use super::lesson::Task;
use super::{expressions, is_fatal};
use crate::kernel::Target;
use crate::language::Interpreter;
use crate::library::kernels;
use crate::report::{Diagnostic, Diagnostics, Kind, Language, Report, SourceText, diagnostics};
use crate::tensor::Device;
use answer::Answer;
use trial::{Passed, Reference, Trial};
use values::Graded;

/// The findings that are shown on an example.
const WRONG_VALUES: [&str; 6] =
    ["wrong-value", "never-written", "overwritten", "wrong-shape", "wrong-result", "wrong-output"];
/// Those that only the last case can give.
const COSTS: [&str; 3] = ["over-budget", "work-not-spread", "kernels-unused"];
/// How many draws of whole numbers are tried, in the search for one on which the answer fails.
const DRAWS: u64 = 4;
/// An example for the default cases, which go straight from one element to 31.
const SMALL_CASE: &str = "n = 5";

pub enum Verdict {
    /// With what to tell the learner.
    Passed(Vec<Report>),
    Failed(Failure),
}

pub struct Failure {
    /// Never empty.
    pub diagnostics: Vec<Diagnostic>,
    /// What the answer printed in the failing case.
    pub printed: Vec<Report>,
    /// The position of that case, if the answer got as far as running.
    case: Option<usize>,
    /// What it gave there, if that is its fault.
    gave: Option<WrongResult>,
}

/// A wrong result, whole.
enum WrongResult {
    /// That of the graded expression at this position.
    Value(usize, Graded),
    /// What a program printed.
    Output(String),
}

impl Failure {
    /// Whether the answer got as far as running.
    pub fn has_run(&self) -> bool {
        self.case.is_some()
    }

    fn is_of_values(&self) -> bool {
        WRONG_VALUES.contains(&self.diagnostics[0].code.as_str())
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], printed: Vec::new(), case: None, gave: None }
    }
}

pub struct Grader<'a> {
    interpreter: Interpreter,
    task: &'a Task,
    seed: u64,
    limits: Limits,
    solution: Answer,
    /// One for each case, worked out when an answer first reaches it.
    references: Vec<OnceCell<Reference>>,
}

impl<'a> Grader<'a> {
    pub fn new(interpreter: &Interpreter, task: &'a Task, seed: u64) -> Self {
        let references = task.exercise.cases.iter().map(|_| OnceCell::new()).collect();
        let (limits, solution) = (Limits::USUAL, Answer::new(&task.solution));
        Self { interpreter: interpreter.clone(), task, seed, limits, solution, references }
    }

    pub fn within(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// An `Err` is the exercise's own fault, or Ctrl-C. The answer's faults are in the verdict, and
    /// the launches of the case that it fails are kept for a bare `:debug`.
    pub fn grade(&self, source: &Arc<SourceText>) -> Result<Verdict> {
        let answer = &Answer::new(source);
        kernels::acquit(&self.interpreter);
        let (mut remarks, done) = match self.simulate(answer)? {
            Ok(passed) => passed,
            Err(failure) => {
                let explain = || recognise::explain(self, &source.text, &failure);
                let explanation = kernels::keeping_suspect(&self.interpreter, explain)?;
                let mut in_words = failure.diagnostics[0].clone();
                explanation.add_to(&mut in_words);
                let mut failure = self.to_show(answer, failure, example::room_in(&in_words))?;
                explanation.add_to(&mut failure.diagnostics[0]);
                return Ok(Verdict::Failed(failure));
            }
        };
        let exercise = &self.task.exercise;
        if Device::current().is_gpu()
            && self.task.language == Language::Cuda
            && exercise.arguments.is_none()
        {
            match self.run_on_gpu(answer)? {
                Ok(remark) => remarks.push(remark),
                Err(failure) => return Ok(Verdict::Failed(failure)),
            }
        }
        kernels::acquit(&self.interpreter);
        let summary = Report::Prose(format!("**Passed.** {}", remarks.join(" ")));
        let done = (!done.is_empty()).then_some(Report::Prose(done));
        Ok(Verdict::Passed([summary].into_iter().chain(done).collect()))
    }

    /// How an answer fails without a GPU, if it does.
    pub fn find_failure(&self, answer: &Arc<SourceText>) -> Result<Option<Failure>> {
        let simulate = || self.simulate(&Answer::new(answer));
        Ok(kernels::keeping_suspect(&self.interpreter, simulate)?.err())
    }

    /// Runs every case, smallest first. Passing gives some sentences about how it went, and the
    /// exercise's own words.
    fn simulate(&self, answer: &Answer) -> Result<Result<(Vec<String>, String), Failure>> {
        let exercise = &self.task.exercise;
        if let Some(broken) = text_rules::forbidden(self.task, &answer.source.text) {
            return Ok(Err(broken.into()));
        }
        let mut last = Passed::default();
        for position in 0..exercise.cases.len() {
            match self.try_case(answer, position)? {
                Ok(passed) => last = passed,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        if let Some(missing) = text_rules::required(self.task, &answer.source.text) {
            return Ok(Err(missing.into()));
        }
        let cases = match exercise.cases.len() {
            1 => "It is".to_owned(),
            2 => "Both cases are".to_owned(),
            count => format!("All {count} cases are"),
        };
        let clean =
            if self.task.language == Language::Cuda { ", and clean on the simulator" } else { "" };
        let mut remarks = vec![format!("{cases} right{clean}.")];
        remarks.extend(last.budgets);
        Ok(Ok((remarks, last.done)))
    }

    /// Runs one case on the simulator.
    fn try_case(&self, answer: &Answer, position: usize) -> Result<Result<Passed, Failure>> {
        self.try_as(self.trial(position), answer, position)
    }

    fn try_as(
        &self,
        trial: Trial,
        answer: &Answer,
        position: usize,
    ) -> Result<Result<Passed, Failure>> {
        let known = &self.references[position];
        let reference = match known.get() {
            Some(reference) => reference,
            None => {
                let reference = trial.reference()?;
                known.get_or_init(|| reference)
            }
        };
        let is_own = Arc::ptr_eq(&answer.source, &self.solution.source);
        let outcome = trial.judge(if is_own { &self.solution } else { answer }, reference)?;
        Ok(outcome.map_err(|failure| place_in_case(failure, trial.case, position)))
    }

    /// The failure as the learner is to see it: on whole numbers if it can be, and drawn in
    /// `room` lines.
    fn to_show(&self, answer: &Answer, failure: Failure, room: usize) -> Result<Failure> {
        // A launch with an error is kept already. Any other must run again to be kept.
        let has_kernels =
            self.task.language == Language::Cuda && self.task.exercise.arguments.is_none();
        let is_worth_it =
            failure.is_of_values() || has_kernels && !kernels::has_suspect(&self.interpreter);
        let Some(position) = failure.case.filter(|_| is_worth_it) else { return Ok(failure) };
        let trial = Trial { is_shown: true, room, ..self.trial(position) };
        if failure.is_of_values() {
            let smaller =
                (position > 0 && self.task.exercise.has_default_cases()).then_some(SMALL_CASE);
            for (case, draw) in smaller
                .into_iter()
                .chain([trial.case])
                .flat_map(|case| (0..DRAWS).map(move |draw| (case, draw)))
            {
                let whole =
                    Trial { case, seed: trial.seed ^ draw, is_whole: true, counts: false, ..trial };
                match self.example(whole, answer) {
                    Err(error) if is_fatal(&error) => return Err(error),
                    Ok(Some(example)) => return Ok(place_in_case(example, case, position)),
                    _ => {}
                }
            }
        }
        Ok(self.try_as(trial, answer, position)?.err().unwrap_or(failure))
    }

    /// How the answer's values are wrong on other inputs than the exercise's own. Those may be
    /// unfit for the task, so the solution must pass on them.
    fn example(&self, trial: Trial, answer: &Answer) -> Result<Option<Failure>> {
        let reference = trial.reference()?;
        let Err(failure) = trial.judge(answer, &reference)? else { return Ok(None) };
        let model = Trial { is_shown: false, ..trial }.judge(&self.solution, &reference)?;
        Ok((failure.is_of_values() && model.is_ok()).then_some(failure))
    }

    fn run_on_gpu(&self, answer: &Answer) -> Result<Result<String, Failure>> {
        let exercise = &self.task.exercise;
        let last = exercise.cases.len() - 1;
        let case = exercise.large.as_ref().unwrap_or(&exercise.cases[last]);
        let trial = Trial { case, target: Target::Gpu, counts: false, ..self.trial(last) };
        let judge = |answer| trial.judge(answer, &trial.reference()?);
        let outcome = judge(answer);
        if !matches!(outcome, Ok(Ok(_))) && is_refused_by_nvrtc(&judge(&self.solution)) {
            return Ok(Ok("Your card cannot run this one, so only the simulator has.".into()));
        }
        Ok(match outcome? {
            Ok(_) => {
                let microseconds = expressions::significant(trial.time(answer)? * 1e6, 3);
                Ok(format!("On the GPU, `{}` is right too, and takes {microseconds} µs.", &**case))
            }
            Err(mut failure) => {
                let note =
                    format!("it passed on the simulator, and failed on the GPU with {}", &**case);
                failure.diagnostics[0].notes.push(note);
                Err(failure)
            }
        })
    }

    fn trial(&self, position: usize) -> Trial<'_> {
        let cases = &self.task.exercise.cases;
        Trial {
            interpreter: &self.interpreter,
            task: self.task,
            solution: &self.solution,
            case: &cases[position],
            seed: fastrand::Rng::with_seed(self.seed.wrapping_add((position as u64) << 32)).u64(..),
            target: Target::Sim,
            limits: self.limits,
            counts: position + 1 == cases.len(),
            is_whole: false,
            is_shown: false,
            room: 0,
        }
    }
}

/// NVRTC refuses a solution that needs a newer card than the learner's, or headers that they lack.
fn is_refused_by_nvrtc(outcome: &Result<Result<Passed, Failure>>) -> bool {
    let found = match outcome {
        Ok(Ok(_)) => return false,
        Ok(Err(failure)) => failure.diagnostics.clone(),
        Err(error) => diagnostics(error),
    };
    found.iter().any(|found| found.code == "nvrtc-error")
}

fn place_in_case(mut failure: Failure, case: &str, position: usize) -> Failure {
    let first = &mut failure.diagnostics[0];
    if !matches!(first.kind, Some(Kind::Compile | Kind::Unsupported)) {
        failure.case = Some(position);
        if !case.is_empty() {
            let which = match position {
                _ if COSTS.contains(&first.code.as_str()) => "the case that is measured",
                0 => "the first case fails",
                _ => "the smallest failing case",
            };
            first.notes.insert(0, format!("{which}: {case}"));
            for found in &mut failure.diagnostics {
                found.fields.insert("case".to_owned(), case.into());
            }
        }
    }
    failure
}

/// Sorts an error met while running an answer: Ctrl-C stays an error, and the rest is a failure.
fn blame_answer<T>(outcome: Result<T>) -> Result<Result<T, Vec<Diagnostic>>> {
    match outcome {
        Err(error) if is_fatal(&error) => Err(error),
        outcome => Ok(outcome.map_err(|error| diagnostics(&error))),
    }
}

/// Fails on anything that the simulator saw at run time, even what is only a warning elsewhere.
fn insist_on_silence(found: impl IntoIterator<Item = Diagnostic>) -> Result<()> {
    let matters =
        |found: &Diagnostic| found.is_error() || !matches!(found.kind, None | Some(Kind::Compile));
    let mut found: Vec<_> = found.into_iter().filter(matters).collect();
    if !found.iter().any(Diagnostic::is_error)
        && let Some(last) = found.last_mut()
    {
        last.notes.push("an answer passes only when it draws no warning".to_owned());
    }
    if found.is_empty() { Ok(()) } else { Err(Diagnostics(found).into()) }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::course::Catalog;
    use crate::library::testing;

    #[test]
    fn a_loop_of_slow_operations_is_stopped() -> Result<()> {
        let (lesson, (interpreter, _)) =
            (Catalog::with(&[])?.find("mnist")?, testing::interpreter());
        let task = lesson.task("softmax").unwrap();
        let failure = |patience, text: &str| {
            let grader =
                Grader::new(&interpreter, task, 1).within(Limits { patience, ..Limits::USUAL });
            grader.find_failure(&SourceText::new("answer", text))
        };
        let endless = "m = ones(64, 64)\nloop { m.matmul(m) }";
        let stopped = failure(Duration::from_millis(1), endless)?.unwrap();
        assert_eq!(stopped.diagnostics[0].code, "too-much-time");
        assert!(failure(Limits::USUAL.patience, &task.solution.text)?.is_none());
        Ok(())
    }
}
