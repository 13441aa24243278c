//! Where the files that scripts name are.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::Interpreter;
use crate::system::confinement::Confinement;
use crate::system::folders;

impl Interpreter {
    /// What the running code may read and write, if it is a lesson's or is being graded.
    pub fn confinement(&self) -> Option<Confinement> {
        self.is_sandboxed().then(|| self.state::<RefCell<Confinement>>().borrow().clone())
    }

    /// Changes what such code may do from now on, and gives what it could do before.
    pub fn change_confinement(&self, change: impl FnOnce(&mut Confinement)) -> Confinement {
        let state = self.state::<RefCell<Confinement>>();
        let before = state.borrow().clone();
        change(&mut state.borrow_mut());
        before
    }

    /// Where to write the file that a script calls `name`: in the learner's folder, unless the
    /// name is absolute or starts with `./` or `../`. Lesson code cannot leave that folder.
    pub fn output_path(&self, name: &str) -> Result<PathBuf> {
        ensure!(Path::new(name).file_name().is_some(), "{name:?} is not the name of a file");
        let Some(confinement) = self.confinement() else {
            return Ok(explicit(name).unwrap_or_else(|| folders::learner().join(name)));
        };
        let path = confinement.writable.join(name);
        confinement.check_write(&path).map(|()| path)
    }

    /// Where to read the file that a script calls `name`: where [`Self::output_path`] would have
    /// written it if it is there, otherwise in the working folder, and last in the open lesson's.
    /// Lesson code looks in its own before the working folder, and reads only what its [`Confinement`] allows.
    pub fn input_path(&self, name: &str) -> Result<PathBuf> {
        let written = self.output_path(name).ok().filter(|path| path.exists());
        let as_named = explicit(name).unwrap_or_else(|| name.into());
        let Some(confinement) = self.confinement() else {
            let lesson = self.state::<RefCell<Confinement>>().borrow().lesson.clone();
            let is_missing = explicit(name).is_none() && !as_named.exists();
            let given = lesson.map(|folder| folder.join(name));
            let given = given.filter(|path| is_missing && path.is_file());
            return Ok(written.or(given).unwrap_or(as_named));
        };
        let folders = [Some(folders::learner()), confinement.lesson.clone()].into_iter().flatten();
        let mut places =
            written.into_iter().chain(folders.map(|it| it.join(name))).chain([as_named]);
        let path = places.find(|path| path.exists());
        let path = path.unwrap_or_else(|| confinement.writable.join(name));
        confinement.check_read(&path).map(|()| path)
    }
}

/// The path, if `name` says for itself where it starts.
fn explicit(name: &str) -> Option<PathBuf> {
    if let Some(rest) = name.strip_prefix("~/") {
        return std::env::home_dir().map(|home| home.join(rest));
    }
    let relative = matches!(Path::new(name).components().next(), Some(Component::Normal(_)));
    (!relative).then(|| name.into())
}
