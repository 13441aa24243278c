//! `write_folder`: text files for the user to take away. No file that is there is ever changed.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rhai::Map;

use crate::language::{Call, Library};
use crate::system::files;

/// How many numbered names are tried.
const MOST_FOLDERS: usize = 1000;

pub fn register(library: &mut Library) {
    library
        .function(
            "write_folder(name, files)",
            "Writes a folder of text files, from a map of their names and their texts, and gives its \
             path. It overwrites nothing: unless the folder `name` is new or already has these very \
             files, they go in `name-2`, or the next that is free. A plain name goes in your folder, as \
             with `save`.",
            r#"write_folder("notes", #{"today.txt": "Lesson 1", "code/a.cu": "// soon"})"#,
            write_folder,
        )
        .untested();
}

fn write_folder(call: &Call) -> Result<String> {
    let (name, given): (String, Map) = (call.get(0)?, call.get(1)?);
    ensure!(!given.is_empty(), "there are no files to write");
    let mut texts: Vec<(&str, String)> = Vec::new();
    for (file, text) in &given {
        let mut parts = Path::new(file.as_str()).components();
        ensure!(
            !file.is_empty() && parts.all(|part| matches!(part, Component::Normal(_))),
            "{file:?} does not name a file inside the folder"
        );
        ensure!(text.is_string(), "the text of {file} must be a string");
        texts.push((file.as_str(), text.to_string()));
    }

    let name = name.trim_end_matches(['/', '\\']);
    let folder = free_folder(call, name, &texts)?;
    // Every place is checked before any is written.
    if let Some(confinement) = call.interpreter.confinement() {
        texts.iter().try_for_each(|(file, _)| confinement.check_write(&folder.join(file)))?;
    }
    for (file, text) in texts.iter().filter(|(file, _)| !folder.join(file).exists()) {
        files::write_atomically(&folder.join(file), text.as_bytes())?;
    }
    Ok(folder.display().to_string())
}

/// The first that is not there, or that has these very files already.
fn free_folder(call: &Call, name: &str, texts: &[(&str, String)]) -> Result<PathBuf> {
    let first = call.interpreter.output_path(name)?;
    let numbered = (2..=MOST_FOLDERS).map(|number| {
        let mut path = first.clone().into_os_string();
        path.push(format!("-{number}"));
        PathBuf::from(path)
    });
    let is_free = |folder: &PathBuf| {
        let is_there = |(file, text): &(&str, String)| {
            let path = folder.join(file);
            path.is_file() && files::read(&path).is_ok_and(|old| old == text.as_bytes())
        };
        folder.symlink_metadata().is_err() || texts.iter().all(is_there)
    };
    let found = [first.clone()].into_iter().chain(numbered).find(is_free);
    found.with_context(|| format!("the names from {name} to {name}-{MOST_FOLDERS} are all taken"))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use crate::library::testing::{error, output};

    #[test]
    fn a_folder_is_written_beside_one_that_differs() {
        let home = tempfile::tempdir().unwrap();
        let wanted = home.path().join("out");
        let write = |files: &str| format!("print(write_folder({wanted:?}, #{{{files}}}))");
        let written = || output(&[&write(r#""a.txt": "one", "in/b.txt": "two""#)]);
        assert!(written().trim().ends_with("out") && written().trim().ends_with("out"));

        fs::write(wanted.join("a.txt"), "mine").unwrap();
        assert!(written().trim().ends_with("out-2"));
        assert_eq!(fs::read_to_string(wanted.join("a.txt")).unwrap(), "mine");
        assert_eq!(fs::read_to_string(home.path().join("out-2/in/b.txt")).unwrap(), "two");

        assert!(error(&write(r#""../a.txt": "x""#)).contains("inside the folder"));
        assert!(error(&write(r#""a.txt": 3"#)).contains("must be a string"));
        assert_eq!(home.path().read_dir().unwrap().count(), 2);
    }
}
