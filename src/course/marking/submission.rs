//! What one student handed in, and which exercise each piece of it answers.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::course::lesson::{Lesson, Task};
use crate::course::progress::Record;
use crate::course::{Catalog, words_in};
use crate::system::text;

const MOST_ANSWER_BYTES: u64 = 1 << 20;
/// A student may hand in an exercise more than once. It passes if one of these does.
const MOST_VERSIONS: usize = 4;
const MOST_PROBLEMS: usize = 10;
const LONGEST_NAME: usize = 200;

/// The files that can hold answers.
#[derive(Clone, Copy)]
pub enum Kind {
    Source,
    Export,
    Notebook,
    Archive,
}

impl Kind {
    pub fn of(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "cu" | "rhai" => Self::Source,
            "json" => Self::Export,
            "ipynb" => Self::Notebook,
            "zip" => Self::Archive,
            _ => return None,
        })
    }

    pub fn most_bytes(self) -> u64 {
        if matches!(self, Self::Source) { MOST_ANSWER_BYTES } else { 32 << 20 }
    }
}

pub struct Answer {
    /// Where it is in the submission.
    pub file: String,
    pub text: String,
    /// The lesson's id, if the submission says. For a file, its folder may.
    lesson: String,
    /// What it is called, without its ending.
    exercise: String,
}

#[derive(Default)]
pub struct Submission {
    pub label: String,
    /// From the label, for want of one in an export.
    name_on_label: String,
    /// All its exports together, without their answers.
    pub record: Record,
    pub problems: Vec<String>,
    answers: Vec<Answer>,
}

impl Submission {
    pub fn new(label: String, name_on_label: String) -> Self {
        Self { label, name_on_label, ..Self::default() }
    }

    pub fn name(&self) -> &str {
        if self.record.name.is_empty() { &self.name_on_label } else { &self.record.name }
    }

    pub fn complain(&mut self, file: &str, error: &anyhow::Error) {
        let file = if file.is_empty() { &self.label } else { file };
        let why = format!("{error:#}");
        let why = why.lines().next().unwrap_or_default();
        match self.problems.len() {
            ..MOST_PROBLEMS => self.problems.push(format!("{file:.200}: {why:.200}")),
            MOST_PROBLEMS => self.problems.push("and more".into()),
            _ => {}
        }
    }

    pub fn add(&mut self, kind: Kind, file: &str, bytes: &[u8]) -> Result<()> {
        match kind {
            Kind::Source => self.add_answer(file, file, text::decode(bytes)),
            Kind::Export => self.add_export(file, Record::from_bytes(bytes, Path::new("it"))?),
            Kind::Notebook => self.add_notebook(file, &text::decode(bytes)),
            Kind::Archive => bail!("an archive inside another is not opened"),
        }
    }

    /// `name` ends with the exercise, and may have the lesson as its folder.
    fn add_answer(&mut self, file: &str, name: &str, text: String) -> Result<()> {
        ensure!(text.len() as u64 <= MOST_ANSWER_BYTES, "{name} is over 1 MiB");
        let name = name.to_lowercase();
        let stem = name.strip_suffix(".cu").or(name.strip_suffix(".rhai")).unwrap_or(&name);
        let mut parts = stem.rsplit('/').map(str::to_owned);
        let (exercise, lesson) =
            (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        self.answers.push(Answer { file: file.to_owned(), text, lesson, exercise });
        Ok(())
    }

    fn add_export(&mut self, file: &str, mut export: Record) -> Result<()> {
        for (name, text) in std::mem::take(&mut export.answers) {
            if let Err(error) = self.add_answer(file, &name, text) {
                self.complain(file, &error);
            }
        }
        if self.record.name.is_empty() {
            let words: Vec<&str> = export.name.split_whitespace().collect();
            self.record.name = words.join(" ").nfc().take(LONGEST_NAME).collect();
        }
        self.record.merge(export);
        Ok(())
    }

    /// The cells that `learn export` made for exercises.
    fn add_notebook(&mut self, file: &str, json: &str) -> Result<()> {
        let notebook: Value = serde_json::from_str(json).context("it is damaged")?;
        for cell in notebook["cells"].as_array().context("it is not a notebook")? {
            let source: String = match &cell["source"] {
                Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
                whole => whole.as_str().unwrap_or_default().to_owned(),
            };
            let (line, text) = source.trim_start().split_once('\n').unwrap_or_default();
            if let ["%%cuda" | "%%learn", "--exercise", name, ..] =
                Vec::from_iter(line.split_whitespace())[..]
                && let Err(error) = self.add_answer(file, name, text.to_owned())
            {
                self.complain(file, &error);
            }
        }
        Ok(())
    }

    /// Keeps the answers to these lessons, each under its exercise's own name.
    pub fn match_answers(&mut self, lessons: &[Rc<Lesson>], catalog: &Catalog) {
        for answer in std::mem::take(&mut self.answers) {
            let mut all = answer.candidates(catalog);
            if all.is_empty() && !answer.exercise.contains('.') {
                let why = anyhow!("no lesson here has an exercise `{}`", answer.exercise);
                self.complain(&answer.file, &why);
            }
            let is_starter = all.iter().any(|(_, task)| task.is_starter(&answer.text));
            all.retain(|(lesson, _)| lessons.iter().any(|marked| marked.id == lesson.id));
            let Some((lesson, task)) = answer.likeliest(all) else { continue };
            let known: Vec<&Answer> = self.answers_to(lesson, task).collect();
            if is_starter || known.iter().any(|known| known.text == answer.text) {
                continue;
            }
            if known.len() == MOST_VERSIONS {
                let why = anyhow!("only {MOST_VERSIONS} answers to `{}` are graded", task.id);
                self.complain(&answer.file, &why);
                continue;
            }
            self.answers.push(Answer {
                lesson: lesson.id.clone(),
                exercise: task.id.clone(),
                ..answer
            });
        }
    }

    pub fn answers_to(&self, lesson: &Lesson, task: &Task) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(|it| it.lesson == lesson.id && it.exercise == task.id)
    }
}

type Candidate<'a> = (&'a Rc<Lesson>, &'a Task);

impl Answer {
    /// The exercises that it may be meant for.
    fn candidates<'a>(&self, catalog: &'a Catalog) -> Vec<Candidate<'a>> {
        let named = catalog.lessons.iter().find(|lesson| lesson.id == self.lesson);
        let lessons = named.map_or(&catalog.lessons[..], std::slice::from_ref);
        let called = |name: &str| -> Vec<_> {
            lessons.iter().filter_map(|lesson| Some((lesson, &**lesson.task(name)?))).collect()
        };
        // Browsers and course sites call a second upload `add (1)` or `add-1`.
        let unnumbered =
            self.exercise.trim_end_matches(|it: char| it.is_ascii_digit() || it == ')');
        let unnumbered = unnumbered.strip_suffix(['-', '(']).unwrap_or(&self.exercise).trim_end();
        Some(called(&self.exercise)).filter(|exact| !exact.is_empty()).unwrap_or(called(unnumbered))
    }

    /// Of exercises with one name, the first of those whose own files have most nearly its words.
    fn likeliest<'a>(&self, candidates: Vec<Candidate<'a>>) -> Option<Candidate<'a>> {
        let own = BTreeSet::from_iter(words_in(&self.text));
        let distance = |task: &Task| {
            let texts = [&task.starter.text, &task.solution.text];
            let theirs = BTreeSet::from_iter(texts.into_iter().flat_map(|text| words_in(text)));
            own.symmetric_difference(&theirs).count() as f64 / own.union(&theirs).count() as f64
        };
        candidates.into_iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))
    }
}

/// The lessons that somebody has answered. A name that several lessons use adds one only if the
/// other answers have settled on none of them.
pub fn answered_lessons(submissions: &[Submission], catalog: &Catalog) -> Vec<Rc<Lesson>> {
    let answers = submissions.iter().flat_map(|submission| &submission.answers);
    let mut choices = Vec::from_iter(answers.map(|answer| (answer, answer.candidates(catalog))));
    choices.sort_by_key(|(_, candidates)| candidates.len());
    let mut answered: Vec<&str> = Vec::new();
    for (answer, candidates) in choices {
        let adds_nothing = |(lesson, task): &Candidate| {
            task.is_starter(&answer.text) || answered.contains(&&*lesson.id)
        };
        if !candidates.iter().any(adds_nothing) {
            answered.extend(answer.likeliest(candidates).map(|(lesson, _)| &*lesson.id));
        }
    }
    catalog.lessons.iter().filter(|lesson| answered.contains(&&*lesson.id)).cloned().collect()
}
