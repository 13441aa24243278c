//! Grades a whole program by what it prints, against the solution.

use anyhow::{Context, Result, bail};

use super::answer::Answer;
use super::conduct::Conduct;
use super::finding::Shortfall;
use super::trial::{Passed, Reference, Trial};
use super::values::is_close;
use super::{WrongResult, insist_on_silence};
use crate::course::program;
use crate::language::Value;
use crate::report::{Diagnostics, Finding, Grid};
use crate::sim::{Audit, Ending};

pub fn reference(trial: &Trial) -> Result<Reference> {
    let (printed, Ending { status, ledger, .. }) = run(trial, trial.solution, false)?;
    Ok(Reference {
        values: Vec::new(),
        ending: (printed, status.unwrap_or(0)),
        ledger: Some(ledger),
    })
}

/// An output that is wrong is left in `gave`.
pub fn test(
    trial: &Trial,
    answer: &Answer,
    reference: &Reference,
    gave: &mut Option<WrongResult>,
) -> Result<Passed> {
    let ((wanted, wanted_status), tolerance) = (&reference.ending, trial.task.exercise.tolerance);
    let (printed, ending) = run(trial, answer, false)?;
    insist_on_silence(ending.diagnostics)?;
    if let Some(fault) = compare_output(&printed, wanted, tolerance) {
        let mut found = fault.diagnostic();
        found.notes.extend(trial.is_shown.then(|| picture(&printed, wanted, tolerance)).flatten());
        *gave = Some(WrongResult::Output(printed));
        bail!(Diagnostics::from(found));
    }
    let got = ending.status.context("the program did not finish")?;
    if got != *wanted_status {
        return Err(Shortfall::WrongStatus { got, wanted: *wanted_status }.error());
    }
    let is_right_without_kernels = |answer| {
        let (printed, _) = run(trial, answer, true)?;
        anyhow::Ok(compare_output(&printed, wanted, tolerance).is_none())
    };
    if trial.counts
        && is_right_without_kernels(answer)?
        && !is_right_without_kernels(trial.solution)?
    {
        return Err(Shortfall::KernelsUnused.error());
    }
    trial.review(&Conduct { ledger: ending.ledger, ..Conduct::default() }, reference)
}

fn run(trial: &Trial, answer: &Answer, skips_kernels: bool) -> Result<(String, Ending)> {
    let (interpreter, task) = (trial.interpreter, trial.task);
    let written = task.exercise.arguments.as_deref().unwrap_or("[]");
    let values: Vec<Value> =
        interpreter.read(&interpreter.eval("arguments", written)?, "`arguments`")?;
    let mut arguments = vec![task.starter.name.clone()];
    for value in &values {
        arguments.push(interpreter.text(value)?);
    }
    let (block_steps, host_steps) = (trial.limits.block_steps, trial.limits.host_steps);
    let compiled = answer.program(interpreter, task.include_dir().as_deref())?;
    program::run(
        interpreter,
        compiled,
        &arguments,
        Some(Audit { skips_kernels, block_steps, host_steps }),
    )
}

/// Both outputs side by side, if they have as many lines and as many words in each.
fn picture(printed: &str, wanted: &str, tolerance: f64) -> Option<String> {
    let [got, wanted] = [printed, wanted].map(|text| {
        Vec::from_iter(text.trim_end().lines().map(str::split_whitespace).map(Vec::from_iter))
    });
    let shape = &[wanted.len(), wanted.first()?.len()];
    if got.len() != shape[0] || got.iter().chain(&wanted).any(|words| words.len() != shape[1]) {
        return None;
    }
    let (got, wanted) = (got.concat(), wanted.concat());
    let is_wrong = |at: usize| !same_words(got[at], wanted[at], tolerance);
    let first = (0..got.len()).find(|&at| is_wrong(at)).filter(|_| got.len() > 1)?;
    let expected = |at: usize| wanted[at].to_owned();
    Some(Grid::new(shape, &|at| got[at].to_owned()).beside("yours", &expected, first, &is_wrong))
}

pub fn compare_output(printed: &str, wanted: &str, tolerance: f64) -> Option<Shortfall> {
    let mut lines = printed.trim_end().lines().map(str::to_owned);
    for (line, wanted) in (1..).zip(wanted.trim_end().lines().map(str::to_owned)) {
        match lines.next() {
            None => return Some(Shortfall::MissingOutput { line, wanted }),
            Some(got) if same_words(&got, &wanted, tolerance) => {}
            Some(got) => return Some(Shortfall::WrongOutput { line, got, wanted }),
        }
    }
    lines.next().map(|got| Shortfall::ExtraOutput { got })
}

fn same_words(line: &str, wanted: &str, tolerance: f64) -> bool {
    fn words(line: &str) -> Vec<&str> {
        let is_gap = |c: char| c.is_whitespace() || ",;:=()[]".contains(c);
        line.split(is_gap).filter(|word| !word.is_empty()).collect()
    }
    let same = |(word, wanted): (&&str, &&str)| match (word.parse(), wanted.parse()) {
        (Ok(a), Ok(b)) if wanted.parse::<i128>().is_err() => is_close(a, b, tolerance),
        _ => word == wanted,
    };
    let (words, wanted) = (words(line), words(wanted));
    words.len() == wanted.len() && words.iter().zip(&wanted).all(same)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rounding_and_spacing_may_differ() {
        let same = |printed, wanted| compare_output(printed, wanted, 1e-4).is_none();
        assert!(same("sum =  1.00001\n\n", "sum = 1.0\n"));
        assert!(!same("100001", "100000"));
        assert!(!same("nan", "nan"));
        assert!(!same("a", "a\nb") && !same("a\n\nb", "a") && !same("a b", "a"));
    }
}
