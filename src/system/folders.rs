//! Where things are kept. `LEARN_HOME=DIR` puts all of them under DIR.
//!
//! These functions only name folders; whoever writes a file creates them.

use std::path::PathBuf;

use directories::{BaseDirs, ProjectDirs};

/// The visible folder with the learner's exercises, plots and models.
pub fn learner() -> PathBuf {
    learn_home().unwrap_or_else(|| {
        let home = BaseDirs::new().map(|dirs| dirs.home_dir().to_owned());
        home.unwrap_or_default().join("cuda-learn")
    })
}

/// Progress and history.
pub fn state() -> PathBuf {
    private("state", |dirs| dirs.data_dir().to_owned())
}

/// Imported data sets.
pub fn data() -> PathBuf {
    private("data", |dirs| dirs.data_local_dir().join("data"))
}

/// What can be made again: compiled kernels and the Japanese dictionary.
pub fn cache() -> PathBuf {
    private("cache", |dirs| dirs.cache_dir().to_owned())
}

fn private(name: &str, usual: impl Fn(&ProjectDirs) -> PathBuf) -> PathBuf {
    match (learn_home(), ProjectDirs::from("", "", "cuda-learn")) {
        (None, Some(dirs)) => usual(&dirs),
        _ => learner().join(name),
    }
}

fn learn_home() -> Option<PathBuf> {
    match std::env::var_os("LEARN_HOME").filter(|dir| !dir.is_empty()) {
        Some(dir) => Some(std::path::absolute(&dir).unwrap_or_else(|_| dir.into())),
        // Unit tests stay out of the developer's own folders.
        None if cfg!(test) => Some(std::env::temp_dir().join("cuda-learn-tests")),
        None => None,
    }
}
