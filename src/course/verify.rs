//! Proves that a lesson plays, its starters fail, its solutions pass, and its wrong answers and
//! mutants are caught.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::finding::LessonFault;
use super::grade::{Grader, Verdict};
use super::lesson::{Lesson, Step, Task};
use super::player::Player;
use super::{Prompt, is_fatal, mutation, shape};
use crate::data::Fetchable;
use crate::language::Interpreter;
use crate::report::{Diagnostic, Figure, Finding, Progress, Report, Sink, diagnostics};
use crate::system::effort;

/// How closely to look.
pub struct Scrutiny {
    pub seeds: Vec<u64>,
    /// Whether to play the steps, as well as grade the exercises.
    pub plays: bool,
    /// Whether only to play them, with reduced [`effort`].
    pub is_quick: bool,
    /// Whether to grade the mutants of each solution.
    pub mutates: bool,
    /// Draws a report as text for a screen this many columns wide.
    pub render: fn(&Report, usize) -> String,
    /// Fails if a picture could not be drawn under this name.
    pub check_picture: fn(&Figure, &Path) -> Result<()>,
}

#[derive(Default)]
pub struct Verified {
    /// Errors for what is broken in a lesson, and warnings for where it strays from a good shape.
    pub findings: Vec<Diagnostic>,
    /// How many mutants were graded with each seed, and how many of them are listed as equivalent.
    pub mutants: usize,
    pub equivalent: usize,
    /// How many claims were judged with each seed, and how many only run, since work was cut short.
    pub judged: usize,
    pub unjudged: usize,
}

/// Whatever files the lesson writes are thrown away.
pub fn verify(prompt: &dyn Prompt, lesson: &Rc<Lesson>, scrutiny: &Scrutiny) -> Result<Verified> {
    let scratch = tempfile::tempdir().context("cannot make a folder for the lesson's files")?;
    let interpreter = prompt.interpreter();
    let before = interpreter.change_confinement(|files| files.writable = scratch.path().into());
    let findings = find_faults(prompt, lesson, scrutiny);
    interpreter.change_confinement(|files| *files = before);
    findings
}

fn find_faults(prompt: &dyn Prompt, lesson: &Rc<Lesson>, scrutiny: &Scrutiny) -> Result<Verified> {
    let interpreter = prompt.interpreter();
    let mut counts = Verified::default();
    let mut findings = shape::check_outline(lesson);
    for step in &lesson.steps {
        findings.extend(lesson.blame(check_references(lesson, step), &step.id));
    }
    for &seed in &scrutiny.seeds {
        let mut found = Vec::new();
        counts = Verified::default();
        let tasks = if scrutiny.is_quick { &[] } else { &lesson.tasks[..] };
        for (done, task) in (0..).zip(tasks) {
            let (total, detail) = (lesson.tasks.len() as u64, task.id.clone());
            let progress = Progress::At { task: "exercises".to_owned(), done, total, detail };
            interpreter.show(Report::Progress(progress))?;
            let mut faults = or_faults(check_exercise(interpreter, task, seed))?;
            if scrutiny.mutates && faults.is_empty() {
                let tally;
                (faults, tally) = mutation::check(interpreter, task, seed)?;
                counts.mutants += tally.tried;
                counts.equivalent += tally.equivalent;
            }
            found.extend(lesson.blame(faults, &task.id));
        }
        if scrutiny.plays {
            let quiet = Rc::new(OnlyProgress(interpreter.sink()));
            let play = || play(prompt, lesson, seed, scrutiny, &mut counts);
            found.extend(interpreter.with_sink(quiet, play)?);
        }
        found.retain(|new| {
            findings.iter().all(|old| (&old.message, &old.labels) != (&new.message, &new.labels))
        });
        let with_seed = |fault: Diagnostic| {
            if fault.is_error() && scrutiny.seeds.len() > 1 {
                fault.note(format!("with --seed {seed}"))
            } else {
                fault
            }
        };
        findings.extend(found.into_iter().map(with_seed));
    }
    Ok(Verified { findings, ..counts })
}

/// What a step names but a run may not reach: its download, and both of its sources.
fn check_references(lesson: &Lesson, step: &Step) -> Vec<Diagnostic> {
    let download = step.download.iter().filter_map(|name| Fetchable::named(name).err());
    let mut shown = vec![step.show.clone(), step.alternative().show];
    shown.dedup();
    shown.retain(|wanted| !wanted.is_empty());
    let sources = shown.iter().filter_map(|wanted| lesson.excerpt(wanted).err());
    download.chain(sources).flat_map(|error| diagnostics(&error)).collect()
}

/// Turns the failure of a test into its findings.
fn or_faults(outcome: Result<Vec<Diagnostic>>) -> Result<Vec<Diagnostic>> {
    outcome.or_else(|error| if is_fatal(&error) { Err(error) } else { Ok(diagnostics(&error)) })
}

fn play(
    prompt: &dyn Prompt,
    lesson: &Rc<Lesson>,
    seed: u64,
    scrutiny: &Scrutiny,
    counts: &mut Verified,
) -> Result<Vec<Diagnostic>> {
    let mut player = Player::new(lesson.clone(), seed);
    let (mut findings, mut has_picture) = (Vec::new(), false);
    // Whether the variables that the next step starts from come of work that was cut short.
    let mut follows_cut = false;
    for (index, step) in lesson.steps.iter().enumerate() {
        let mut play_step = || {
            let opening = player.open(prompt, index)?;
            let closing = player.close(prompt, index, &opening.step)?;
            if let Some((quiz, truth)) = opening.prediction.as_ref().zip(closing.truth.as_ref()) {
                quiz.outcome(prompt.interpreter(), None, truth)?;
            }
            for report in &closing.output {
                if let Report::Figure(figure, path) = report {
                    has_picture = true;
                    (scrutiny.check_picture)(figure, path)?;
                }
            }
            let overflow = shape::check_height(lesson, &opening, &closing, scrutiny.render);
            anyhow::Ok((opening.step.check.len(), closing.false_claims, overflow))
        };
        let (outcome, is_cut) =
            if scrutiny.is_quick { effort::reduced(play_step) } else { (play_step(), false) };
        let outcome = outcome.map(|(claims, false_claims, overflow)| {
            if is_cut || follows_cut {
                counts.unjudged += claims;
                return Vec::from_iter(overflow);
            }
            counts.judged += claims;
            false_claims.into_iter().chain(overflow).collect()
        });
        follows_cut |= is_cut && !step.aside;
        let is_broken = outcome.is_err();
        findings.extend(lesson.blame(or_faults(outcome)?, &step.id));
        // Later steps would only fail for want of this one's variables.
        if is_broken {
            return Ok(findings);
        }
    }
    if !has_picture {
        findings.push(lesson.locate(LessonFault::NoPicture.diagnostic(), None));
    }
    Ok(findings)
}

fn check_exercise(interpreter: &Interpreter, task: &Task, seed: u64) -> Result<Vec<Diagnostic>> {
    let grader = Grader::new(interpreter, task, seed);
    if !task.has_solution {
        let passes = grader.find_failure(&task.starter)?.is_none();
        let faults = [LessonFault::NoSolution]
            .into_iter()
            .chain(passes.then_some(LessonFault::StarterPasses));
        return Ok(faults.map(|fault| fault.diagnostic()).collect());
    }
    if let Verdict::Failed(failure) = grader.grade(&task.solution)? {
        return Ok(failure
            .diagnostics
            .into_iter()
            .map(|fault| fault.note("so the solution fails"))
            .collect());
    }
    let mut faults = Vec::new();
    if grader.find_failure(&task.starter)?.is_none() {
        faults.push(LessonFault::StarterPasses);
    }
    for (number, (answer, text)) in (1..).zip(task.exercise.wrong.iter().zip(&task.wrong)) {
        let Some(failure) = grader.find_failure(text)? else {
            faults.push(LessonFault::WrongAnswerPasses { number });
            continue;
        };
        if !answer.gets.is_met_by(&failure.diagnostics) {
            let (expected, found) = (answer.gets.to_string(), failure.diagnostics);
            faults.push(LessonFault::OtherFeedback { number, expected, found });
        }
    }
    Ok(faults.iter().map(Finding::diagnostic).collect())
}

struct OnlyProgress(Rc<dyn Sink>);

impl Sink for OnlyProgress {
    fn show(&self, report: Report) -> Result<()> {
        if matches!(report, Report::Progress(_)) { self.0.show(report) } else { Ok(()) }
    }
}
