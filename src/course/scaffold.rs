//! Writes a small working lesson for a teacher to start from.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use include_dir::{Dir, include_dir};

use super::Catalog;
use super::lesson::LESSON_FILE;
use crate::system::{files, text};

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/lesson-template");

/// Gives the path of the lesson's file, and its id, which comes from the folder's name.
pub fn new_lesson(folder: &Path) -> Result<(PathBuf, String)> {
    for file in TEMPLATE.files() {
        let path = folder.join(file.path());
        ensure!(!path.exists(), "{} is there already, so nothing was written", path.display());
    }
    let folder_name = std::path::absolute(folder)?
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let words: Vec<&str> = folder_name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut id = words.join("-");

    // The lessons in the folders beside this one have taken their numbers too.
    let beside = std::path::absolute(folder)?.with_file_name("");
    let known = Catalog::with(&[beside]).or_else(|_| Catalog::with(&[]))?.lessons;
    let number = known.iter().map(|lesson| lesson.number).max().unwrap_or(0).saturating_add(1);
    if !id.contains(char::is_alphabetic) || known.iter().any(|lesson| lesson.id == id) {
        id = format!("lesson-{number}");
    }

    for file in TEMPLATE.files() {
        let content = text::decode(file.contents())
            .replace("number: 100,", &format!("number: {number},"))
            .replace("id: \"template\",", &format!("id: \"{id}\","));
        files::write_atomically(&folder.join(file.path()), content.as_bytes())?;
    }
    Ok((folder.join(LESSON_FILE), id))
}
