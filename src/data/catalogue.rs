//! The data sets that `learn` knows by name. Adding one means adding an [`Entry`].

use anyhow::Result;

use super::{Dataset, Files, text};

/// A data set that can be fetched or imported by name, and that has something embedded.
pub struct Entry {
    pub name: &'static str,
    /// What it holds, in a few words.
    pub about: &'static str,
    /// Its makers and its licence.
    pub credit: &'static str,
    /// Folders on the web that each hold all of `downloads`. Each ends in a slash.
    pub mirrors: &'static [&'static str],
    pub downloads: &'static [Download],
    /// Reads the set from downloaded or imported files. The caller sets its name and source.
    pub read: fn(&Files) -> Result<Dataset>,
    /// What to use while the full set is not there.
    pub sample: fn() -> Result<Dataset>,
}

pub struct Download {
    pub file: &'static str,
    /// Roughly how large it is, to tell the learner before asking.
    pub bytes: u64,
    /// The name and SHA-256 of each file inside it, after unpacking; a plain file is inside itself.
    /// Empty for a corpus that is revised, which is then checked only by being read.
    pub contents: &'static [(&'static str, &'static str)],
}

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    text::ENTRIES.iter()
}
