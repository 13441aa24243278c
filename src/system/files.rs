//! Reading and writing files so that an error names the file and a crash loses nothing.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::text;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a text file, however it was saved. See [`text::decode`].
pub fn read_text(path: &Path) -> Result<String> {
    Ok(text::decode(&read(path)?))
}

/// Replaces a file in one step: whatever happens, it holds either its old content or all of the new.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // Replace what a symbolic link points to, and keep the link.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .prefix(".draft-")
            .make_in(folder, |name| File::create_new(name))?;
        draft.as_file_mut().write_all(content)?;
        draft.as_file().sync_all()?;
        draft.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Waits until no other running copy holds the lock file `path`, and holds it until dropped.
pub fn lock(path: &Path) -> Result<File> {
    let lock = || -> std::io::Result<File> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let file = File::options().create(true).append(true).open(path)?;
        file.lock()?;
        Ok(file)
    };
    lock().with_context(|| format!("cannot lock {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_creates_folders_and_leaves_no_draft() -> Result<()> {
        let root = tempfile::tempdir()?;
        let path = root.path().join("a/b/file");
        write_atomically(&path, b"old")?;
        write_atomically(&path, b"new")?;
        assert_eq!(read(&path)?, b"new");
        assert_eq!(fs::read_dir(root.path().join("a/b"))?.count(), 1);
        Ok(())
    }

    #[test]
    fn a_failed_write_names_the_file() -> Result<()> {
        let root = tempfile::tempdir()?;
        fs::write(root.path().join("plain"), "")?;
        let error = write_atomically(&root.path().join("plain/file"), b"").unwrap_err();
        assert!(error.to_string().contains("plain/file"), "{error}");
        Ok(())
    }
}
