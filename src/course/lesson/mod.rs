//! A lesson, loaded from its folder with every fault in it shown at its line.
//!
//! `model` is what the file holds, and a `task` is an exercise joined with its own files.

mod excerpt;
mod expected;
mod folder;
mod for_students;
mod headers;
mod model;
mod read;
mod task;

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

pub use expected::Expected;
pub use folder::{Folder, LESSON_FILE, gives_a_solution_away};
pub use model::{Budget, Exercise, Prediction, Question, Step, Text};
pub use task::Task;

use crate::report::{Diagnostic, Diagnostics, SourceText};
use model::LessonFile;

#[derive(Debug)]
pub struct Lesson {
    pub number: u32,
    pub id: String,
    pub title: String,
    /// Never empty.
    pub steps: Vec<Step>,
    pub tasks: Vec<Rc<Task>>,
    pub folder: Folder,
    source: Arc<SourceText>,
}

impl Lesson {
    pub fn load(folder: Folder) -> Result<Lesson> {
        let path = folder.path().join(LESSON_FILE);
        let source = SourceText::new(path.display().to_string(), &folder.read(LESSON_FILE)?.text);
        let LessonFile { number, id, title, given, steps, .. } = read::read(&source)?;
        let mut lesson = Lesson { number, id, title, steps, tasks: Vec::new(), folder, source };

        let mut faults = Vec::new();
        if let Err(error) = lesson.check_heading() {
            faults.push(lesson.locate(Diagnostic::error(None, error.to_string()), None));
        }
        let mut seen = HashSet::new();
        for step in &lesson.steps {
            match load_step(&lesson.folder, step, &given, seen.insert(&step.id)) {
                Ok(task) => lesson.tasks.extend(task.map(Rc::new)),
                Err(error) => {
                    let fault = Diagnostic::error(None, format!("{error:#}"));
                    faults.push(lesson.locate(fault, Some(&step.id)));
                }
            }
        }
        if faults.is_empty() { Ok(lesson) } else { Err(Diagnostics(faults).into()) }
    }

    /// The whole of its file.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The exercise of the step with this id.
    pub fn task(&self, step_id: &str) -> Option<&Rc<Task>> {
        self.tasks.iter().find(|task| task.id == step_id)
    }

    /// The exercise of the step with this id or number.
    pub fn find_task(&self, name: &str) -> Result<&Rc<Task>> {
        let number = name.strip_prefix(&format!("{}.", self.number)).unwrap_or(name).parse().ok();
        let step = number.and_then(|number: usize| self.steps.get(number.checked_sub(1)?));
        self.task(name).or_else(|| self.task(&step?.id)).with_context(|| {
            let ids = Vec::from_iter(self.tasks.iter().map(|task| task.id.as_str()));
            let known = if ids.is_empty() { "none".to_owned() } else { ids.join(", ") };
            format!("`{}` has no exercise `{name}`\nhelp: its exercises are: {known}", self.id)
        })
    }

    /// Points a diagnostic at a step in the lesson's file, or at the lesson's own id.
    pub fn locate(&self, diagnostic: Diagnostic, step_id: Option<&str>) -> Diagnostic {
        let text = &self.source.text;
        let quoted = format!("\"{}\"", step_id.unwrap_or(&self.id));
        let follows_id = |start: &usize| text[..*start].trim_end().ends_with("id:");
        let mut places = text.match_indices(&quoted).map(|(start, _)| start).filter(follows_id);
        // A step may share its lesson's id, which comes first.
        let start = if step_id.is_some() { places.last() } else { places.next() };
        let bytes = start.map_or(0..0, |start| start..start + quoted.len());
        diagnostic.label(&self.source, bytes, "")
    }

    /// Says which step some diagnostics are about.
    pub fn blame(&self, diagnostics: Vec<Diagnostic>, step_id: &str) -> Vec<Diagnostic> {
        let number = self.steps.iter().position(|step| step.id == step_id).unwrap_or(0) + 1;
        let place =
            format!("in step {number} (`{step_id}`) of lesson {} (`{}`)", self.number, self.id);
        diagnostics
            .into_iter()
            .map(|fault| self.locate(fault.note(&place), Some(step_id)))
            .collect()
    }

    fn check_heading(&self) -> Result<()> {
        check_id(&self.id)?;
        ensure!(self.id.parse::<u32>().is_err(), "a lesson's id cannot be a number");
        ensure!(!self.steps.is_empty(), "the lesson has no steps");
        Ok(())
    }
}

fn load_step(
    folder: &Folder,
    step: &Step,
    given: &str,
    is_first_use: bool,
) -> Result<Option<Task>> {
    check_id(&step.id)?;
    ensure!(is_first_use, "two steps have the id `{}`", step.id);
    ensure!(
        step.ask.is_none() || step.exercise.is_none(),
        "a step has a question or an exercise, not both"
    );
    ensure!(
        step.ask.as_ref().is_none_or(|question| !question.wrong.is_empty()),
        "a question needs at least one wrong choice"
    );
    step.exercise.as_ref().map(|exercise| Task::load(folder, &step.id, exercise, given)).transpose()
}

/// Ids become file names, so they keep to what every file system allows.
fn check_id(id: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    ensure!(
        !id.is_empty() && id.chars().all(allowed),
        "`{id}` cannot be an id: use lower-case letters, digits and `-`"
    );
    Ok(())
}
