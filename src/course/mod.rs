//! Lessons: their format, playing them, grading exercises and keeping progress.
//!
//! A [`lesson::Lesson`] is data. The `player` runs its steps, for a learner ([`Study`]), straight
//! through ([`play_through`]) or as a test ([`verify`]). `grade` marks the answers that the `workbook`
//! holds, and `progress` remembers how far the learner has come.

mod catalog;
mod check;
mod definitions;
mod expressions;
mod finding;
pub mod glossary;
mod grade;
pub mod lesson;
mod listing;
pub mod marking;
mod mutation;
pub mod notebook;
pub mod pages;
mod parallel;
mod player;
mod playthrough;
mod program;
mod progress;
mod quiz;
mod routes;
mod scaffold;
mod settings;
mod shape;
mod study;
#[cfg(test)]
mod upgrade_tests;
mod verify;
mod withholding;
mod workbook;

use anyhow::Result;

pub use catalog::{Catalog, remember_folders};
pub use check::{Checked, check};
pub use parallel::in_parallel;
pub use player::LessonFile;
pub use playthrough::{Answers, play_through};
pub use scaffold::new_lesson;
pub use settings::Settings;
pub use study::{Position, Study};
pub use verify::{Scrutiny, Verified, verify};

use crate::language::{Interpreter, is_closed_pipe};
use crate::report::{Diagnostic, Report};
use crate::system::interrupt::Interrupted;

/// Lessons use this seed unless `--seed` gives another, so that resuming finds the same numbers.
pub const DEFAULT_SEED: u64 = 1;

/// What a lesson needs from the prompt that it plays at.
pub trait Prompt {
    fn interpreter(&self) -> &Interpreter;

    /// Runs a line that starts with a colon.
    fn command(&self, line: &str) -> Result<()>;

    /// The lessons on offer, as their files are now.
    fn catalog(&self) -> Result<Catalog>;

    /// Asks whether to download a data set, if it is missing and there is someone to ask.
    fn offer_download(&self, name: &str) -> Result<()>;

    /// How many rows of the screen are left by some output and some blocks, each of which has a
    /// blank line. `None` if they do not fit. With no screen there is no limit.
    fn spare_rows(&self, output: &[Report], blocks: &[Report]) -> Option<usize>;

    /// Shows each report with a blank line before it.
    fn show_blocks(&self, blocks: Vec<Report>) -> Result<()> {
        for block in blocks {
            self.interpreter().show(Report::Text(String::new()))?;
            self.interpreter().show(block)?;
        }
        Ok(())
    }

    fn say(&self, markdown: &str) -> Result<()> {
        self.show_blocks(vec![Report::Prose(markdown.to_owned())])
    }
}

/// Whether an error must end the work in hand, rather than count against a lesson or an answer.
fn is_fatal(error: &anyhow::Error) -> bool {
    error.is::<Interrupted>() || is_closed_pipe(error)
}

/// All the words of some diagnostics, for matching against the text that a lesson expects.
fn wording(diagnostics: &[Diagnostic]) -> String {
    let mut lines = Vec::new();
    for diagnostic in diagnostics {
        lines.push(diagnostic.to_string());
        lines.extend(diagnostic.labels.iter().map(|label| label.message.clone()));
        lines.extend(diagnostic.notes.iter().cloned());
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

/// Whether a character can be part of a name, in a script or in CUDA.
fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The names and numbers in some code.
fn words_in(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character| !is_name_character(character)).filter(|word| !word.is_empty())
}
