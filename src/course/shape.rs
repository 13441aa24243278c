//! The habits of a good lesson. Straying from one is a warning, not an error.

use std::ops::RangeInclusive;
use std::rc::Rc;

use unicode_width::UnicodeWidthStr;

use super::finding::LessonFault;
use super::lesson::{Lesson, Step, Task};
use super::pages::{ROWS_BELOW, ROWS_FOR_FILE};
use super::player::{Closing, Opening};
use crate::report::{Diagnostic, Finding, Language, Report};

const STEPS: RangeInclusive<usize> = 12..=30;
const FEWEST_EXERCISES: usize = 3;
/// The learner acts at least once in this many steps.
const LONGEST_WAIT: usize = 4;
const COLUMNS: usize = 80;
const ROWS: usize = 24;
/// Code is indented on the screen.
const CODE_COLUMNS: usize = COLUMNS - 2;

/// What can be told without playing the lesson.
pub fn check_outline(lesson: &Lesson) -> Vec<Diagnostic> {
    let (steps, exercises) = (lesson.steps.len(), lesson.tasks.len());
    let mut whole = Vec::new();
    if !STEPS.contains(&steps) {
        let (least, most) = STEPS.into_inner();
        whole.push(LessonFault::StepCount { steps, least, most });
    }
    if exercises < FEWEST_EXERCISES {
        whole.push(LessonFault::FewExercises { exercises, least: FEWEST_EXERCISES });
    }
    if lesson.tasks.iter().all(|task| task.language != Language::Cuda) {
        whole.push(LessonFault::NoCudaExercise);
    }
    let mut warnings: Vec<_> =
        whole.iter().map(|fault| lesson.locate(fault.diagnostic(), None)).collect();

    let mut waited = 0;
    for step in &lesson.steps {
        let mut found = check_step(step);
        waited = if step.is_active() { 0 } else { waited + 1 };
        if waited == LONGEST_WAIT {
            found.push(LessonFault::NothingToDo { steps: LONGEST_WAIT });
        }
        warnings.extend(lesson.blame(found.iter().map(Finding::diagnostic).collect(), &step.id));
    }
    warnings
}

fn check_step(step: &Step) -> Vec<LessonFault> {
    let mut warnings = Vec::new();
    let alternative = step.alternative();
    if let Some(line) =
        step.code.lines().chain(alternative.code.lines()).find(|line| line.width() > CODE_COLUMNS)
    {
        warnings.push(LessonFault::WideCode { line: line.to_owned(), limit: CODE_COLUMNS });
    }
    if step.otherwise.is_some() && step.when.is_none() {
        warnings.push(LessonFault::UnusedOtherwise);
    }
    if step.exercise.as_ref().is_some_and(|exercise| exercise.hints.is_empty()) {
        warnings.push(LessonFault::NoHint);
    }
    if step.exercise.as_ref().is_some_and(|exercise| exercise.wrong.is_empty()) {
        warnings.push(LessonFault::NoWrongAnswer);
    }
    warnings
}

/// Whether a step fits the screen with the advice and the prompt under it, leaving aside its
/// output. A prediction pauses it, which makes two screens.
pub fn check_height(
    lesson: &Lesson,
    opening: &Opening,
    closing: &Closing,
    render: fn(&Report, usize) -> String,
) -> Option<Diagnostic> {
    // A blank line comes before each block.
    let rows = |block: &Report| render(block, COLUMNS).lines().count() + 1;
    let first: usize = opening.blocks.iter().map(rows).sum();
    let question = closing.question.as_ref().map_or(0, |quiz| rows(&quiz.block()));
    let second = closing.blocks.iter().map(rows).sum::<usize>() + question;
    let has_headers = |task: &Rc<Task>| usize::from(!lesson.headers_of(&task.starter).is_empty());
    let file = lesson.task(&opening.step.id).map_or(0, |task| ROWS_FOR_FILE + has_headers(task));
    let tallest = match &opening.prediction {
        Some(quiz) => (first + rows(&quiz.block())).max(second + file),
        None if opening.step.code.is_empty() => first + second + file,
        // It can pause around its code, so the whole need not leave a row for the advice.
        None => first.max(second + file).max(first + second - 1),
    };
    // The first blank line may scroll away.
    let (rows, limit) = (tallest - 1, ROWS - ROWS_BELOW);
    (rows > limit).then(|| LessonFault::TallStep { rows, limit }.diagnostic())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::course::{Catalog, wording};

    /// The heights of steps depend on a run, so `learn verify --strict` checks those.
    #[test]
    fn the_built_in_lessons_have_a_good_outline() -> anyhow::Result<()> {
        let catalog = Catalog::with(&[])?;
        let warnings = catalog.lessons.iter().flat_map(|lesson| check_outline(lesson));
        let found: Vec<Diagnostic> = warnings.chain(catalog.faults.clone()).collect();
        assert!(found.is_empty() && !catalog.lessons.is_empty(), "{}", wording(&found));
        Ok(())
    }
}
