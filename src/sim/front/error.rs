//! What stops a compilation, before it is turned into a diagnostic.

use super::source::{Sources, Span};
use crate::report::{Diagnostic, Kind};

pub type Result<T> = std::result::Result<T, Error>;

/// How many places one message shows.
const MOST_LABELS: usize = 4;

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: Kind,
    message: String,
    labels: Vec<(Span, String)>,
    notes: Vec<String>,
    is_fatal: bool,
}

impl Error {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: Kind::Compile,
            message: message.into(),
            labels: vec![(span, String::new())],
            notes: Vec::new(),
            is_fatal: false,
        }))
    }

    /// Valid CUDA C++ that lies outside the simulator's subset.
    pub fn unsupported(span: Span, construct: impl std::fmt::Display) -> Self {
        let mut error = Self::new(span, format!("the simulator does not support {construct}"));
        error.0.kind = Kind::Unsupported;
        error.0.is_fatal = true;
        error
    }

    /// The program goes past one of [`super::limits`].
    pub fn limit(span: Span, what: &str, limit: impl std::fmt::Display) -> Self {
        let mut error = Self::new(span, format!("{what}: the simulator's limit is {limit}"));
        error.0.is_fatal = true;
        error
    }

    /// Whether the error stands even when it comes from a reading that was only being tried, such
    /// as a template that might not fit a call.
    pub fn is_fatal(&self) -> bool {
        self.0.is_fatal
    }

    pub fn fatal(mut self) -> Self {
        self.0.is_fatal = true;
        self
    }

    pub fn is_unsupported(&self) -> bool {
        self.0.kind == Kind::Unsupported
    }

    /// The first of its places that is in the program's own files.
    pub fn place(&self) -> Span {
        let mut places = self.0.labels.iter().map(|(span, _)| *span);
        places.find(|span| !span.is_built_in()).unwrap_or(Span::BUILT_IN)
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        if self.0.labels.iter().all(|(shown, _)| *shown != span) {
            self.0.labels.push((span, message.into()));
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    pub fn help(self, advice: impl std::fmt::Display) -> Self {
        self.note(format!("help: {advice}"))
    }

    pub fn into_diagnostic(self, sources: &Sources) -> Diagnostic {
        let diagnostic = Diagnostic::error(self.0.kind, self.message());
        self.add_details(diagnostic, sources)
    }

    pub fn into_warning(self, sources: &Sources) -> Diagnostic {
        let diagnostic = Diagnostic::warning(None, self.message());
        self.add_details(diagnostic, sources)
    }

    /// Places inside built-in headers are left out, so the learner's own line comes first.
    fn add_details(self, mut diagnostic: Diagnostic, sources: &Sources) -> Diagnostic {
        let Details { labels, notes, .. } = *self.0;
        for (span, message) in labels {
            if let Some(file) = sources.file(span) {
                diagnostic = diagnostic.label(file, span.bytes(), message);
            }
        }
        diagnostic.labels.truncate(MOST_LABELS);
        diagnostic.notes = notes;
        diagnostic
    }
}

/// Turns the failure of a reading that was only being tried into `None`.
pub fn tolerate<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_fatal() => Err(error),
        Err(_) => Ok(None),
    }
}

/// Returns a compile error at a span, with a message in the manner of `format!`.
macro_rules! fail {
    ($span:expr, $($message:tt)+) => {
        return Err($crate::sim::front::error::Error::new($span, format!($($message)+)))
    };
}
pub(super) use fail;
