//! Text: splitting it into words, numbering them, the two text data sets, and BLEU.

mod bleu;
mod dictionary;
pub mod english;
pub mod japanese;
mod pairs;
mod questions;
mod tanaka;
pub mod vocabulary;

use anyhow::{Result, anyhow};

pub use bleu::Bleu;
pub use vocabulary::Vocabulary;

use super::catalogue::{Download, Entry};
use super::{Column, Files};

pub const ENTRIES: &[Entry] = &[
    Entry {
        name: "tanaka",
        about: "Japanese sentences with English translations",
        credit: "The Tanaka Corpus, kept by Tatoeba and the EDRDG; CC BY 2.0 FR",
        mirrors: &["https://www.edrdg.org/pub/Nihongo/"],
        downloads: &[Download { file: "examples.utf.gz", bytes: 9_700_000, contents: &[] }],
        read: tanaka::read,
        sample: tanaka::sample,
    },
    Entry {
        name: "trec",
        about: "English questions in six classes",
        credit: "Xin Li and Dan Roth, 2002; no licence stated",
        mirrors: &["https://cogcomp.seas.upenn.edu/Data/QA/QC/"],
        downloads: &[
            Download {
                file: "train_5500.label",
                bytes: 335_858,
                contents: &[(
                    "train_5500.label",
                    "9e4c8bdcaffb96ed61041bd64b564183d52793a8e91d84fc3a8646885f466ec3",
                )],
            },
            Download {
                file: "TREC_10.label",
                bytes: 23_354,
                contents: &[(
                    "TREC_10.label",
                    "033f22c028c2bbba9ca682f68ffe204dc1aa6e1cf35dd6207f2d4ca67f0d0e8e",
                )],
            },
        ],
        read: questions::read_trec,
        sample: questions::stand_in,
    },
];

/// Parses every file but the notes that come with a corpus, and gives each one's name and rows.
fn read_each<T>(
    files: &Files,
    parse: fn(&str, &str) -> Result<Vec<T>>,
) -> Result<Vec<(String, Vec<T>)>> {
    let is_note = |name: &str| {
        ["readme", "_about", "licen", "notice", "sha256"]
            .iter()
            .any(|start| name.starts_with(start))
            || name.ends_with(".md")
    };
    let mut found = Vec::new();
    for member in files.members.iter().filter(|member| !is_note(&member.name())) {
        found.push((member.name(), parse(&member.text()?, &member.path)?));
    }
    if found.is_empty() { Err(anyhow!("{} holds no sentences", files.origin)) } else { Ok(found) }
}

/// One row a sentence, padded on the right to the longest.
fn id_column(sentences: impl Iterator<Item = Vec<usize>>) -> Column {
    let (ids, width) = vocabulary::pad(&sentences.collect::<Vec<_>>());
    Column::floats(&[width], ids)
}

fn unpack(mut embedded: &[u8]) -> Result<String> {
    let mut bytes = Vec::new();
    lzma_rs::xz_decompress(&mut embedded, &mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}
