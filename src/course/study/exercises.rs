//! Working on the exercise of the open step.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{NO_LESSON, Study, Waiting};
use crate::course::lesson::{Lesson, Task};
use crate::course::pages::{ROWS_BELOW, fits, rows_of};
use crate::course::{Prompt, check, listing, workbook};
use crate::library::kernels;
use crate::report::words::counted;
use crate::report::{Diagnostic, Diagnostics, Report, SourceText};
use crate::system::files::{self, Kept};

/// The findings that a missing function gives, whether it is called or passed as a value.
const UNKNOWN_NAMES: [&str; 3] = ["unknown-function", "unknown-variable", "undeclared-name"];

impl Study {
    pub(super) fn task(&self) -> Result<(Rc<Lesson>, Rc<Task>)> {
        let (lesson, index) = self.position().context(NO_LESSON)?;
        if let Some(task) = lesson.task(&lesson.steps[index].id) {
            return Ok((lesson.clone(), task.clone()));
        }
        let advice = match self.unsolved(lesson).as_slice() {
            [] => String::new(),
            steps => format!(
                "\nhelp: `:goto STEP` reaches this lesson's open exercises: {}",
                steps.join(", ")
            ),
        };
        bail!("this step has no exercise{advice}")
    }

    /// Gives the learner the starter, shows as much of it as the `spare` rows hold, and says where it is.
    pub(super) fn hand_out(&mut self, prompt: &dyn Prompt, spare: usize) -> Result<()> {
        let (lesson, task) = self.task()?;
        let is_solved = self.store.lesson(&lesson.id).solved.contains(&task.id);
        if !is_solved {
            self.place()?.waiting = Waiting::Exercise;
        }
        let lead = if is_solved { "You solved this in" } else { "Your file is" };
        let mut place = format!("{lead} {}", workbook::path(&lesson, &task).display());
        let headers = lesson.headers_of(&task.starter);
        if !headers.is_empty() {
            let names = Vec::from_iter(headers.iter().map(|header| header.name.as_str()));
            place += &format!("\nBeside it, to be read: {}", names.join(", "));
        }
        let place = Report::Text(place);
        if !is_solved && workbook::is_untouched(&lesson, &task) {
            // A blank line comes before the starter, and one after it.
            let around = 2 + rows_of(prompt, &place) + ROWS_BELOW;
            show_starter(prompt, &lesson, &task, spare.saturating_sub(around))?;
        }
        match workbook::hand_out(&lesson, &task) {
            Ok(_) => {
                prompt.show_blocks(vec![place])?;
                hand_out_headers(prompt, &lesson, &task.starter)
            }
            Err(error) => {
                let warning = Diagnostic::warning(None, format!("{error:#}"));
                let advice = "set LEARN_HOME to a folder that you can write in";
                prompt.interpreter().show(Report::Diagnostic(warning.help(advice)))
            }
        }
    }

    /// The learner's file for this exercise.
    pub fn exercise_file(&self) -> Result<PathBuf> {
        let (lesson, task) = self.task()?;
        workbook::hand_out(&lesson, &task)
    }

    /// Enter grades an exercise, but there is no point while the file is as it was handed out.
    pub(super) fn check_if_begun(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let (lesson, task) = self.task()?;
        if !workbook::is_untouched(&lesson, &task) {
            return self.check(prompt);
        }
        prompt.show_blocks(vec![task.listing(&task.starter.text)])?;
        prompt.say("That is your file so far. `:edit` opens it, and `:skip` goes on without it.")
    }

    /// Grades the learner's file. A failing answer is an error.
    pub fn check(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let text = files::read_text(&self.exercise_file()?)?;
        self.grade(prompt, &text)
    }

    /// Makes this text the learner's file, and grades it. Other work in the file is kept beside it.
    pub fn submit(&mut self, prompt: &dyn Prompt, text: &str) -> Result<()> {
        self.save(prompt, text)?;
        self.grade(prompt, text)
    }

    /// Makes this text the learner's file.
    pub(super) fn save(&mut self, prompt: &dyn Prompt, text: &str) -> Result<()> {
        let (path, (_, task)) = (self.exercise_file()?, self.task()?);
        let spare = [Some(&task.starter.text), self.submitted.get(&path)];
        let is_spare = |old: &[u8]| spare.iter().flatten().any(|text| text.as_bytes() == old);
        if let Some(kept) = files::save(&path, text.as_bytes(), is_spare)? {
            prompt.interpreter().show(Report::Note(kept.to_string()))?;
        }
        self.submitted.insert(path, text.to_owned());
        Ok(())
    }

    /// Grades what was read from the learner's file, and defines it at the prompt.
    pub fn grade(&mut self, prompt: &dyn Prompt, text: &str) -> Result<()> {
        let ((lesson, task), interpreter) = (self.task()?, prompt.interpreter());
        let answer = SourceText::new(&task.starter.name, text);
        if !task.is_starter(text) {
            self.store.count_attempt(&lesson.id, &task.id);
        }
        hand_out_headers(prompt, &lesson, &answer)?;
        let mut checked = check(interpreter, &lesson, &task, &answer, fastrand::u64(..))?;
        let names = self.place()?.load(prompt, &answer);
        self.place()?.player.forget_uses_of(&task.starter.name);
        if !checked.passed {
            if kernels::has_suspect(interpreter) {
                let advice = "help: `:debug`, `:trace` and `:profile` run this case again";
                checked.diagnostics[0].notes.push(advice.to_owned());
            }
            self.point_to_other_answer(&lesson, &task, &mut checked.diagnostics[0]);
            checked.reports.into_iter().try_for_each(|line| interpreter.show(line))?;
            bail!(Diagnostics(those_that_fit(prompt, checked.diagnostics)));
        }
        self.store.change_lesson(&lesson.id, |record| _ = record.solved.insert(task.id.clone()));
        // An answer that has passed is worth a copy when the next takes its place.
        self.submitted.remove(&workbook::path(&lesson, &task));
        self.place()?.waiting = Waiting::Enter;
        prompt.show_blocks(checked.reports)?;
        if !names.is_empty() && task.exercise.arguments.is_none() {
            let note = format!("You can now use your `{}` at the prompt.", names.join("`, `"));
            interpreter.show(Report::Note(note))?;
        }
        self.advise(prompt)
    }

    /// If the answer lacks a function that the learner wrote for another exercise, says where it is.
    fn point_to_other_answer(&self, lesson: &Rc<Lesson>, task: &Task, found: &mut Diagnostic) {
        let name = found.fields.get("name").and_then(|name| name.as_str());
        let Some(name) = name.filter(|_| UNKNOWN_NAMES.contains(&found.code.as_str())) else {
            return;
        };
        let own = workbook::path(lesson, task);
        let mut holders = [lesson].into_iter().chain(&self.catalog.lessons).flat_map(|lesson| {
            let others = lesson.tasks.iter().filter(|other| other.language == task.language);
            let holders = others.filter(|other| workbook::defines_function(lesson, other, name));
            holders.map(|other| workbook::path(lesson, other))
        });
        let Some(path) = holders.find(|path| *path != own) else { return };
        found.notes.push(format!(
            "help: an answer is graded alone, so copy your `{name}` into this file from {}",
            path.display()
        ));
    }

    /// Gives the next hint, or all of them again once they have run out.
    pub fn hint(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let (lesson, task) = self.task()?;
        let hints = &task.exercise.hints;
        let given = self.store.lesson(&lesson.id).hints.get(&task.id).copied().unwrap_or(0);
        let say = |at: usize| {
            prompt.say(&format!("**Hint {} of {}.** {}", at + 1, hints.len(), &*hints[at]))
        };
        if given < hints.len() {
            self.store.change_lesson(&lesson.id, |record| {
                _ = record.hints.insert(task.id.clone(), given + 1)
            });
            return say(given);
        }
        (0..hints.len()).try_for_each(say)?;
        let then = if task.has_solution { " `:solution` shows an answer." } else { "" };
        prompt.say(&format!("There are no more hints.{then}"))
    }

    pub fn reset(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let (lesson, task) = self.task()?;
        let message = match workbook::reset(&lesson, &task)? {
            Some(copy) => format!("The starter is back. Your work is kept in {}", copy.display()),
            None => "Your file is the starter already.".to_owned(),
        };
        self.place()?.waiting = Waiting::Exercise;
        hand_out_headers(prompt, &lesson, &task.starter)?;
        prompt.interpreter().show(Report::Text(message))
    }
}

/// Puts the lesson's headers that some code includes beside the learner's file. Grading does not
/// need them there, so one that cannot be written is only a warning.
pub(super) fn hand_out_headers(
    prompt: &dyn Prompt,
    lesson: &Lesson,
    code: &Arc<SourceText>,
) -> Result<()> {
    for header in lesson.headers_of(code) {
        let warning = match workbook::hand_out_header(lesson, &header) {
            Ok(None) => continue,
            Ok(Some(Kept(copy))) => {
                let message =
                    format!("{} differed from the lesson's, and is put back", header.name);
                Diagnostic::warning(None, message)
                    .note(format!("what it held is kept in {}", copy.display()))
                    .help("answers use the lesson's own header, so write your code in your file")
            }
            Err(error) => Diagnostic::warning(None, format!("{error:#}")),
        };
        prompt.interpreter().show(Report::Diagnostic(warning))?;
    }
    Ok(())
}

/// Later findings must not push the main one off the screen, so they wait for the next check.
fn those_that_fit(prompt: &dyn Prompt, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let reports = Vec::from_iter(found.iter().cloned().map(Report::Diagnostic));
    let kept = (2..=found.len()).rev().find(|&count| fits(prompt, &[], &reports[..count]));
    let left_out = found.split_off(kept.unwrap_or(1)).len();
    if let Some(last) = found.last_mut().filter(|_| left_out > 0) {
        last.notes
            .push(format!("the screen has no room for {}", counted(left_out, "more finding")));
    }
    found
}

fn show_starter(prompt: &dyn Prompt, lesson: &Lesson, task: &Task, rows: usize) -> Result<()> {
    if task.starter.text.trim_end().lines().count() <= rows {
        return prompt.show_blocks(vec![task.listing(&task.starter.text)]);
    }
    // One of the rows goes to the note.
    let Some(piece) = listing::starter_piece(lesson, task, rows.saturating_sub(1)) else {
        return prompt.show_blocks(vec![Report::Note("Press Enter to see the starter.".into())]);
    };
    prompt.show_blocks(vec![task.listing(&piece)])?;
    let note = "That is a part of the starter. Press Enter to see it all.";
    prompt.interpreter().show(Report::Note(note.into()))
}
