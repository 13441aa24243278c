//! The `.cu` files under `kernels/`, which are built into the binary.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use include_dir::{Dir, DirEntry, include_dir};

use super::source::{included, split};
use crate::report::SourceText;

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");

/// One embedded `.cu` or `.cuh` file.
#[derive(Debug)]
pub struct File {
    /// From `kernels/`, such as `engine/matmul.cu`.
    pub path: String,
    /// As it was written, for people to read.
    pub text: &'static str,
}

/// Every file, in order of path.
pub fn files() -> &'static [File] {
    static FILES: OnceLock<Vec<File>> = OnceLock::new();
    FILES.get_or_init(|| {
        let mut files = Vec::new();
        collect(&KERNELS, &mut files);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    })
}

fn collect(folder: &'static Dir, files: &mut Vec<File>) {
    for entry in folder.entries() {
        let path = entry.path().to_string_lossy().replace('\\', "/");
        match entry {
            DirEntry::Dir(folder) => collect(folder, files),
            DirEntry::File(file) if path.ends_with(".cu") || path.ends_with(".cuh") => {
                files.extend(file.contents_utf8().map(|text| File { path, text }));
            }
            DirEntry::File(_) => {}
        }
    }
}

/// The files whose path ends in `name`, with or without the extension.
pub fn matching(name: &str) -> Vec<&'static File> {
    let ending = format!("/{name}");
    let matches = |file: &&File| {
        let path = format!("/kernels/{}", file.path);
        path.ends_with(&ending)
            || path.rsplit_once('.').is_some_and(|(stem, _)| stem.ends_with(&ending))
    };
    files().iter().filter(matches).collect()
}

/// The one file that `name` means: `engine/matmul.cu`, `engine/matmul` or, if unique, `matmul`.
pub fn find(name: &str) -> Result<&'static File> {
    match matching(name)[..] {
        [file] => Ok(file),
        [] => Err(anyhow!("there is no built-in kernel file `{name}`")),
        ref several => {
            let paths: Vec<&str> = several.iter().map(|file| file.path.as_str()).collect();
            Err(anyhow!("`{name}` could be any of {}", paths.join(", ")))
        }
    }
}

/// A file ready for NVRTC or the simulator. See [`File::source`].
pub fn source(name: &str) -> Result<Arc<SourceText>> {
    Ok(find(name)?.source())
}

impl File {
    /// The text with each built-in header that it includes pasted in, once.
    pub fn source(&self) -> Arc<SourceText> {
        let mut text = String::new();
        self.expand(files(), &mut vec![self.path.as_str()], &mut text);
        SourceText::new(format!("kernels/{}", self.path), text)
    }

    /// Its first line, which says what it is for.
    pub fn idea(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches(['/', ' '])
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let kernels =
            split(self.text).into_iter().filter(|declaration| declaration.mentions("__global__"));
        kernels.flat_map(|kernel| kernel.names).collect()
    }

    fn expand<'a>(&self, files: &'a [File], seen: &mut Vec<&'a str>, text: &mut String) {
        for line in self.text.lines().filter(|line| line.trim() != "#pragma once") {
            match included(line).and_then(|name| self.neighbour(files, name)) {
                Some(header) if seen.contains(&header.path.as_str()) => {}
                Some(header) => {
                    seen.push(&header.path);
                    header.expand(files, seen, text);
                }
                None => *text += line,
            }
            text.push('\n');
        }
    }

    /// Looks for a header beside this file, then in each folder above it.
    fn neighbour<'a>(&self, files: &'a [File], name: &str) -> Option<&'a File> {
        let name = name.trim_start_matches("../");
        let folders = self.path.rmatch_indices('/').map(|(slash, _)| &self.path[..=slash]);
        folders.chain([""]).find_map(|folder| {
            files.iter().find(|file| file.path.strip_prefix(folder) == Some(name))
        })
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;
    use crate::cuda::{self, Options, Output};

    #[test]
    fn a_header_is_found_above_and_pasted_once() {
        let files = [
            ("a/b/k.cu", "#include \"../x.cuh\"\n#include \"y.cuh\"\nk"),
            ("a/x.cuh", "#pragma once\nx"),
            ("a/y.cuh", "#include \"x.cuh\"\ny"),
        ]
        .map(|(path, text)| File { path: path.into(), text });
        let mut text = String::new();
        files[0].expand(&files, &mut Vec::new(), &mut text);
        assert_eq!(text.split_whitespace().collect::<Vec<_>>(), ["x", "y", "k"]);
    }

    #[test]
    fn nvrtc_compiles_every_kernel() {
        if !cuda::testing::has_nvrtc() {
            return;
        }
        let failures: Vec<String> = files()
            .par_iter()
            .filter(|file| file.path.ends_with(".cu"))
            .filter_map(|file| {
                let source = file.source();
                cuda::compile(&source.name, &source.text, &Options::new(90, Output::Cubin)).err()
            })
            .map(|error| error.to_string())
            .collect();
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}
