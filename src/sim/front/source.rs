//! The files of one compilation, and places in them.

use std::ops::Range;
use std::sync::Arc;

use crate::report::SourceText;

/// A stretch of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// File numbers from here up are built-in headers, which messages never point into.
    pub const FIRST_BUILT_IN: u32 = 1 << 31;
    pub const BUILT_IN: Self = Self { file: Self::FIRST_BUILT_IN, start: 0, end: 0 };

    pub fn is_built_in(self) -> bool {
        self.file >= Self::FIRST_BUILT_IN
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        if self.file != other.file {
            return self;
        }
        Self { start: self.start.min(other.start), end: self.end.max(other.end), ..self }
    }

    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The program's own files, in the order they were first read.
#[derive(Default)]
pub struct Sources {
    pub files: Vec<Arc<SourceText>>,
    line_starts: Vec<Vec<u32>>,
}

impl Sources {
    /// A file that is read again keeps its number.
    pub fn add(&mut self, source: Arc<SourceText>) -> u32 {
        if let Some(known) = self.files.iter().position(|file| *file == source) {
            return known as u32;
        }
        let after_newlines = source.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        self.line_starts.push(std::iter::once(0).chain(after_newlines).collect());
        self.files.push(source);
        self.files.len() as u32 - 1
    }

    /// `None` for a built-in header.
    pub fn file(&self, span: Span) -> Option<&Arc<SourceText>> {
        self.files.get(span.file as usize)
    }

    pub fn line(&self, span: Span) -> usize {
        let starts = self.line_starts.get(span.file as usize);
        starts.map_or(0, |starts| starts.partition_point(|&start| start <= span.start))
    }
}
