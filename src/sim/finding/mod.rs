//! Everything that running a program can find, and how each finding is worded.
//!
//! The host and the warp machine only say what happened, as a [`Mistake`]. A [`Scene`] adds who
//! did it and where, and a [`Subject`] what memory they acted on. There is one enum a topic.

mod access;
mod barrier;
mod bounds;
mod copy;
mod free;
mod instruction;
mod launch;
pub mod names;
mod race;
mod run;
mod runtime;
mod subject;
mod suspicion;
mod thread;
mod unset;

use serde::Serialize;

pub use access::{Attempt, BadAccess, Fault};
pub use barrier::Divergence;
pub use copy::{BadCopy, CopyEnd};
pub use free::BadFree;
pub use instruction::BadInstruction;
pub use launch::BadLaunch;
pub use race::{MissingWait, RaceCause, StreamRaceCause, Unordered};
pub use run::Stopped;
pub use runtime::Misuse;
pub use subject::Subject;
pub use suspicion::{Suspicion, explain_short_fill};
pub use thread::{Thread, describe_grid, used_axes};
pub use unset::{Uninitialized, reached};

use super::bytecode::Span;
use super::program::{Program, Routine, Site};
use crate::report::{Diagnostic, Finding, Kind, Label, Severity};

/// Of a longer chain of calls, the innermost ones and the outermost are shown.
const MOST_CALLS: usize = 4;

/// A [`Finding`] that is worded for the place where it happened.
pub trait Mistake: Serialize {
    fn wording(&self, scene: &Scene) -> Diagnostic;
}

/// Who did something, and where.
pub struct Scene<'p> {
    pub program: &'p Program,
    /// `None` for the host, and for what is true of a whole launch.
    pub thread: Option<Thread>,
    pub site: Site,
    /// The calls that led there, the innermost first.
    calls: Vec<Span>,
}

impl<'p> Scene<'p> {
    pub fn new(program: &'p Program, site: Site) -> Self {
        Self { program, thread: None, site, calls: Vec::new() }
    }

    pub fn by(self, thread: Thread) -> Self {
        Self { thread: Some(thread), ..self }
    }

    /// `frames` are the running functions, the innermost first, each with its instruction.
    pub fn within(mut self, frames: impl IntoIterator<Item = (Routine<'p>, u32)>) -> Self {
        let own = self.program.span(self.site);
        for (depth, (routine, pc)) in frames.into_iter().enumerate() {
            let call = routine.function.spans.get(pc as usize).copied().filter(|_| depth > 0);
            for span in call.into_iter().chain(routine.function.debug.inlined_calls(pc)) {
                // The startup code's call is placed at the name in the definition of `main`.
                let is_written =
                    !self.program.is_built_in(span) && self.program.text(span) != "main";
                if is_written && span != own && !self.calls.contains(&span) {
                    self.calls.push(span);
                }
            }
        }
        if self.calls.len() > MOST_CALLS {
            self.calls.drain(MOST_CALLS - 1..self.calls.len() - 1);
        }
        self
    }

    /// The mistake in words, with its code and fields, and those of the thread that made it.
    pub fn explain(&self, mistake: impl Mistake) -> Diagnostic {
        Placed { mistake, thread: self.thread, scene: self }.diagnostic()
    }

    fn on_device(&self) -> bool {
        self.thread.is_some()
    }

    /// `thread 3 of block 0`, or `the host`.
    fn actor(&self) -> String {
        self.thread.map_or("the host".to_owned(), |thread| thread.to_string())
    }

    fn text(&self) -> &str {
        self.program.text(self.program.span(self.site))
    }

    /// An error at this place.
    fn state(&self, kind: impl Into<Option<Kind>>, message: &str, label: &str) -> Diagnostic {
        Diagnostic::error(kind, message).at(self.program, self.site, label)
    }

    /// An error at this place, which opens with who did it.
    fn error(&self, kind: impl Into<Option<Kind>>, deed: &str, label: &str) -> Diagnostic {
        self.state(kind, &format!("{} {deed}", self.actor()), label)
    }

    /// Points at where the memory came from too.
    fn made(&self, diagnostic: Diagnostic, subject: &Subject) -> Diagnostic {
        let verb = if subject.is_variable { "declared here" } else { "allocated here" };
        diagnostic.at_span(self.program, subject.made_at, verb)
    }
}

#[derive(Serialize)]
struct Placed<'a, M> {
    #[serde(flatten)]
    mistake: M,
    #[serde(flatten)]
    thread: Option<Thread>,
    #[serde(skip)]
    scene: &'a Scene<'a>,
}

impl<M: Mistake> Finding for Placed<'_, M> {
    fn wording(&self) -> Diagnostic {
        let (Scene { program, calls, .. }, mut found) =
            (self.scene, self.mistake.wording(self.scene));
        for &span in calls {
            let call = program.label(span, "in this call");
            let is_marked = |call: &Label| {
                found.labels.iter().any(|it| it.bytes == call.bytes && it.source == call.source)
            };
            let call = call.filter(|call| !found.labels.is_empty() && !is_marked(call));
            found.labels.extend(call);
        }
        found
    }
}

/// Builds on a diagnostic. Labels leave out places that are not in the learner's source.
pub trait Point: Sized {
    fn at_span(self, program: &Program, span: Span, message: impl Into<String>) -> Self;

    fn into_warning(self) -> Self;

    fn at(self, program: &Program, site: Site, message: impl Into<String>) -> Self {
        self.at_span(program, program.span(site), message)
    }
}

impl Point for Diagnostic {
    fn at_span(mut self, program: &Program, span: Span, message: impl Into<String>) -> Self {
        self.labels.extend(program.label(span, message));
        self
    }

    fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}
