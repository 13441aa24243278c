//! A lesson's folder, embedded in the binary or on disk.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, File, include_dir};

use crate::report::SourceText;
use crate::system::{files, folders, text};

pub const LESSON_FILE: &str = "lesson.ron";

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/lessons");

/// Whether a lesson's file is one that an answer may not read.
pub fn gives_a_solution_away(name: &str) -> bool {
    let name = name.to_lowercase();
    name == LESSON_FILE || name.contains(".solution.")
}

#[derive(Clone, Debug)]
pub enum Folder {
    BuiltIn(&'static Dir<'static>),
    Disk(PathBuf),
}

impl Folder {
    pub fn built_in() -> Vec<Folder> {
        BUILT_IN.dirs().map(Folder::BuiltIn).filter(|folder| folder.has(LESSON_FILE)).collect()
    }

    /// The lessons at a path: a lesson's file, its folder, or a folder of such folders.
    pub fn find(path: &Path) -> Result<Vec<Folder>> {
        if path.is_file() && path.ends_with(LESSON_FILE) {
            return Ok(vec![Folder::Disk(path.with_file_name(""))]);
        }
        if path.join(LESSON_FILE).is_file() {
            return Ok(vec![Folder::Disk(path.to_owned())]);
        }
        ensure!(
            !path.is_file(),
            "{} is not a lesson: a lesson is a folder with a file called {LESSON_FILE}",
            path.display()
        );
        let entries = path.read_dir();
        let entries =
            entries.with_context(|| format!("cannot read lessons from {}", path.display()))?;
        let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|folder| folder.join(LESSON_FILE).is_file());
        paths.sort();
        ensure!(
            !paths.is_empty(),
            "there is no {LESSON_FILE} in {} or the folders in it; `learn new-lesson DIR` writes one",
            path.display()
        );
        Ok(paths.into_iter().map(Folder::Disk).collect())
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self, Self::BuiltIn(_))
    }

    /// Whether both are one folder on disk, however each was named.
    pub fn is_same(&self, other: &Self) -> bool {
        let real = |folder: &Self| folder.path().join(LESSON_FILE).canonicalize().ok();
        !self.is_built_in() && !other.is_built_in() && real(self) == real(other)
    }

    pub fn has(&self, name: &str) -> bool {
        match self {
            Self::BuiltIn(dir) => dir.get_file(dir.path().join(name)).is_some(),
            Self::Disk(_) => self.disk_path(name).is_ok_and(|path| path.is_file()),
        }
    }

    /// Reads one of the lesson's files, under its short name.
    pub fn read(&self, name: &str) -> Result<Arc<SourceText>> {
        let content = match self {
            Self::BuiltIn(dir) => {
                let file = dir.get_file(dir.path().join(name));
                text::decode(
                    file.with_context(|| format!("the lesson has no file {name}"))?.contents(),
                )
            }
            Self::Disk(_) => files::read_text(&self.disk_path(name)?)?,
        };
        Ok(SourceText::new(name, content))
    }

    /// The name and the content of each of its files, but for hidden ones and editors' backups.
    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let (mut found, mut unread) = (Vec::new(), vec![String::new()]);
        if let Self::BuiltIn(dir) = self {
            let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
            return Ok(dir
                .files()
                .map(|file| (name(file.path()), file.contents().into()))
                .collect());
        }
        while let Some(within) = unread.pop() {
            for entry in Path::new(".").join(self.path()).join(&within).read_dir()? {
                let entry = entry?;
                let own = entry.file_name().display().to_string();
                let name = format!("{within}{own}");
                if own.starts_with(['.', '#']) || own.ends_with('~') || own.ends_with(".bak") {
                    continue;
                }
                if entry.file_type()?.is_dir() {
                    unread.push(format!("{name}/"));
                } else if self.has(&name) {
                    found.push((name.clone(), files::read(&self.disk_path(&name)?)?));
                }
            }
        }
        Ok(found)
    }

    /// Where the lesson's code finds the headers that it includes and the files that it reads.
    pub fn include_dir(&self) -> Option<PathBuf> {
        match self {
            Self::BuiltIn(dir) => unpacked(dir),
            Self::Disk(path) => Some(path.clone()),
        }
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::BuiltIn(dir) => Path::new("lessons").join(dir.path()),
            Self::Disk(path) => path.clone(),
        }
    }

    fn disk_path(&self, name: &str) -> Result<PathBuf> {
        let inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(inside, "{name} is outside the lesson's folder");
        let path = self.path().join(name);
        let leads_out = path.exists() && !files::is_inside(&path, &self.path());
        ensure!(!leads_out, "{name} is a link that leads out of the lesson's folder");
        Ok(path)
    }
}

/// A folder on disk with a built-in lesson's headers and data, if it has any. It is in the cache,
/// under a name that changes with their content, or a temporary one if that cannot be written.
fn unpacked(dir: &'static Dir<'static>) -> Option<PathBuf> {
    static UNPACKED: Mutex<BTreeMap<&Path, PathBuf>> = Mutex::new(BTreeMap::new());
    let is_played = |file: &File| {
        ["ron", "cu", "rhai"].iter().any(|ending| file.path().extension() == Some(ending.as_ref()))
    };
    let wanted = Vec::from_iter(dir.files().filter(|file| !is_played(file)));
    if wanted.is_empty() {
        return None;
    }
    let fill = |folder: PathBuf| {
        for file in &wanted {
            let path = folder.join(file.path().file_name()?);
            if !files::read(&path).is_ok_and(|old| old == file.contents()) {
                files::write_atomically(&path, file.contents()).ok()?;
            }
        }
        Some(folder)
    };
    let mut known = UNPACKED.lock().ok()?;
    if !known.contains_key(dir.path()) {
        let mut sum = crc32fast::Hasher::new();
        wanted.iter().for_each(|file| sum.update(file.contents()));
        let name = format!("{}-{:08x}", dir.path().display(), sum.finalize());
        let cached = fill(folders::cache().join("lesson-files").join(name));
        known.insert(dir.path(), cached.or_else(|| fill(tempfile::tempdir().ok()?.keep()))?);
    }
    known.get(dir.path()).cloned()
}
