//! The learner's copies of the exercises. What they have written is never lost.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::Catalog;
use super::definitions::definitions;
use super::lesson::{Lesson, Task};
use crate::report::SourceText;
use crate::system::files::{self, Kept};
use crate::system::folders;

fn folder() -> PathBuf {
    folders::learner().join("exercises")
}

pub fn path(lesson: &Lesson, task: &Task) -> PathBuf {
    folder().join(&lesson.id).join(&task.starter.name)
}

/// Writes the starter, unless the learner has a file already.
pub fn hand_out(lesson: &Lesson, task: &Task) -> Result<PathBuf> {
    let path = path(lesson, task);
    if !path.try_exists().unwrap_or(false) {
        files::write_atomically(&path, task.starter.text.as_bytes())?;
    }
    Ok(path)
}

/// Puts a copy of a header beside the exercises, to be read. Answers are compiled with the lesson's
/// own, so a copy that differs would mislead: it is replaced, and what it held is kept.
pub fn hand_out_header(lesson: &Lesson, header: &SourceText) -> Result<Option<Kept>> {
    let path = folder().join(&lesson.id).join(&header.name);
    if files::read_text(&path).is_ok_and(|copy| copy == header.text) {
        return Ok(None);
    }
    files::save(&path, header.text.as_bytes(), |_| false)
}

/// What the learner's file holds now.
pub fn answer(lesson: &Lesson, task: &Task) -> Result<Arc<SourceText>> {
    Ok(SourceText::new(&task.starter.name, files::read_text(&path(lesson, task))?))
}

/// Whether the learner has yet to change anything in the exercise's file.
pub fn is_untouched(lesson: &Lesson, task: &Task) -> bool {
    !files::read_text(&path(lesson, task)).is_ok_and(|text| text != task.starter.text)
}

/// Whether the learner has worked on the exercise's file, and it has a function of this name.
pub fn defines_function(lesson: &Lesson, task: &Task, name: &str) -> bool {
    let Ok(answer) = answer(lesson, task) else { return false };
    let mut functions = definitions(&answer.text, task.language).into_iter();
    !task.is_starter(&answer.text)
        && functions.any(|it| it.is_function && it.names.iter().any(|own| own == name))
}

/// Puts the starter back. Gives where the learner's work was copied to, if there was any.
pub fn reset(lesson: &Lesson, task: &Task) -> Result<Option<PathBuf>> {
    let path = hand_out(lesson, task)?;
    let (work, starter) = (files::read(&path)?, task.starter.text.as_bytes());
    if work == starter {
        return Ok(None);
    }
    let copy = files::keep_beside(&path, "old", &work)?;
    files::write_atomically(&path, starter)?;
    Ok(Some(copy))
}

/// Whether this is the file called `lesson/name` as its lesson has it: a starter, or what one includes.
fn is_as_given(catalog: &Catalog, name: &str, text: &str) -> bool {
    let Some((id, file)) = name.split_once('/') else { return false };
    let mut lessons = catalog.lessons.iter().filter(|lesson| lesson.id == id);
    lessons.any(|lesson| lesson.folder.read(file).is_ok_and(|given| given.text == text))
}

/// Whether a name is like `lesson/step.cu`. Copies such as `a.old-1.cu`, what editors leave, and
/// the files that editors and shells obey, are not.
fn is_answer(name: &str) -> bool {
    let is_plain = |word: &str| {
        !word.is_empty()
            && !word.contains(|letter: char| letter.is_control() || "./\\:".contains(letter))
    };
    let stem = name.strip_suffix(".cu").or_else(|| name.strip_suffix(".rhai"));
    stem.and_then(|stem| stem.split_once('/'))
        .is_some_and(|(id, step)| is_plain(id) && is_plain(step))
}

/// Whether each of another machine's answers has a file here, whatever that holds.
pub fn has_files_for(answers: &BTreeMap<String, String>) -> bool {
    answers.keys().filter(|name| is_answer(name)).all(|name| folder().join(name).is_file())
}

/// The names in a folder, if there is one.
fn names_in(folder: &Path) -> Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    Ok(entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

/// The exercise files that the learner has changed, by `lesson/name`. It goes by the folder, so
/// answers to a teacher's lesson are found even when that lesson is not loaded.
pub fn gather(catalog: &Catalog) -> Result<BTreeMap<String, String>> {
    let mut answers = BTreeMap::new();
    for id in names_in(&folder())? {
        let names = names_in(&folder().join(&id))?.into_iter().map(|file| format!("{id}/{file}"));
        for name in names.filter(|name| is_answer(name)) {
            let text = files::read_text(&folder().join(&name))?;
            if !is_as_given(catalog, &name, &text) {
                answers.insert(name, text);
            }
        }
    }
    Ok(answers)
}

/// Writes exercise files from another machine. Gives a sentence for each that had to go beside the
/// learner's own, or is no answer.
pub fn scatter(catalog: &Catalog, answers: &BTreeMap<String, String>) -> Result<Vec<String>> {
    for name in answers.keys() {
        let parts: Vec<_> = Path::new(name).components().collect();
        let is_plain = matches!(parts[..], [Component::Normal(_), Component::Normal(_)]);
        ensure!(is_plain, "`{name}` is not the name of an exercise's file");
    }
    let mut remarks = Vec::new();
    for (name, text) in answers {
        if !is_answer(name) {
            remarks.push(format!(
                "`{name}` is left out: it is not a .cu or .rhai answer to a lesson."
            ));
            continue;
        }
        let path = folder().join(name);
        let own = path.exists().then(|| files::read_text(&path)).transpose()?;
        match own {
            Some(own) if own == *text || is_as_given(catalog, name, text) => {}
            Some(own) if !is_as_given(catalog, name, &own) => {
                let copy = files::keep_beside(&path, "imported", text.as_bytes())?;
                remarks
                    .push(format!("An answer differs from yours, so it is in {}", copy.display()));
            }
            _ => files::write_atomically(&path, text.as_bytes())?,
        }
    }
    Ok(remarks)
}
