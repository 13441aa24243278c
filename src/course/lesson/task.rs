//! An exercise together with its files: the starter, the solution and the wrong answers.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::folder::Folder;
use super::model::{Exercise, WrongAnswer};
use crate::report::{Language, SourceText};

#[derive(Debug)]
pub struct Task {
    /// The id of its step.
    pub id: String,
    pub exercise: Exercise,
    pub language: Language,
    pub starter: Arc<SourceText>,
    pub solution: Arc<SourceText>,
    /// One for each of the exercise's wrong answers.
    pub wrong: Vec<Arc<SourceText>>,
}

impl Task {
    pub fn load(folder: &Folder, id: &str, exercise: &Exercise) -> Result<Task> {
        let (language, ending) = if folder.has(&format!("{id}.cu")) {
            (Language::Cuda, "cu")
        } else if folder.has(&format!("{id}.rhai")) {
            (Language::Script, "rhai")
        } else {
            bail!("the exercise needs a starter, {id}.cu or {id}.rhai, beside the lesson's file");
        };
        let is_program = exercise.arguments.is_some();
        ensure!(!is_program || language == Language::Cuda, "only a .cu program takes `arguments`");
        ensure!(!exercise.cases.is_empty(), "the exercise needs at least one case");
        ensure!(exercise.tolerance >= 0.0, "`tolerance` cannot be negative");
        let tests = exercise.expect.len() + exercise.compare.len() + exercise.must.len();
        ensure!(
            is_program || tests > 0,
            "the exercise tests nothing: give it `expect`, `compare`, `must` or `arguments`"
        );

        let starter = folder.read(&format!("{id}.{ending}"))?;
        let solution = folder.read(&format!("{id}.solution.{ending}"))?;
        let mut wrong = Vec::new();
        for answer in &exercise.wrong {
            wrong.push(SourceText::new(&starter.name, wrong_text(folder, &solution, answer)?));
        }
        Ok(Task {
            id: id.to_owned(),
            exercise: exercise.clone(),
            language,
            starter,
            solution,
            wrong,
        })
    }
}

fn wrong_text(folder: &Folder, solution: &Arc<SourceText>, answer: &WrongAnswer) -> Result<String> {
    ensure!(!answer.gets.is_empty(), "a wrong answer's `gets` cannot be empty");
    let base = match &answer.file {
        Some(name) => folder.read(name)?,
        None => solution.clone(),
    };
    let mut text = base.text.clone();
    for (old, new) in answer.edit.iter().chain(&answer.edits) {
        ensure!(text.contains(old), "a wrong answer edits `{old}`, which is not in {}", base.name);
        text = text.replacen(old, new, 1);
    }
    ensure!(text != solution.text, "a wrong answer needs an `edit`, `edits` or a `file`");
    Ok(text)
}
