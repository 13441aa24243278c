//! Plain output values. Lower layers make them and hand them to a [`Sink`]; only `view` draws them.

pub mod cells;
mod diagnostic;
mod figure;
pub mod figures;
mod finding;
mod grid;
pub mod markdown;
mod markup;
mod table;
pub mod words;

use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

pub use diagnostic::{Diagnostic, Diagnostics, Kind, Label, Severity, SourceText};
pub use figure::{
    Axis, Backdrop, Chart, Figure, Graph, Heatmap, Images, Mark, Node, Pixels, Series, Span, Tile,
    Timeline,
};
pub use finding::{Finding, diagnostics, prefixed};
pub use grid::{Grid, MOST_ROWS, index_at};
pub use markup::{Marked, Markup, Role};
pub use table::{Align, Table};

/// One piece of output, marked by what it means.
#[derive(Clone, Debug)]
pub enum Report {
    /// Text to show exactly as it is, followed by a newline: a script's `print`, a value.
    Text(String),
    /// Markdown, to be wrapped to the screen.
    Prose(String),
    /// Source code, to be highlighted.
    Code(Language, String),
    /// Source code in which some lines, counted from 0, stand out.
    MarkedCode {
        language: Language,
        text: String,
        marked: Vec<usize>,
    },
    /// A remark from `learn` itself. It goes to standard error.
    Note(String),
    Table(Table),
    /// A picture, to be written to this file and previewed.
    Figure(Figure, PathBuf),
    Diagnostic(Diagnostic),
    Progress(Progress),
}

/// An object whose `type` says which other members it has.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(tag = "type", rename_all = "kebab-case")]
        enum Tagged<'a> {
            Text {
                text: &'a str,
            },
            Prose {
                text: &'a str,
            },
            Code {
                language: Language,
                text: &'a str,
            },
            #[serde(rename = "code")]
            MarkedCode {
                language: Language,
                text: &'a str,
                marked: &'a [usize],
            },
            Note {
                text: &'a str,
            },
            Table(&'a Table),
            Figure {
                path: Cow<'a, str>,
                figure: &'a Figure,
            },
            Diagnostic(&'a Diagnostic),
            Progress(&'a Progress),
        }
        let tagged = match self {
            Self::Text(text) => Tagged::Text { text },
            Self::Prose(text) => Tagged::Prose { text },
            Self::Code(language, text) => Tagged::Code { language: *language, text },
            Self::MarkedCode { language, text, marked } => {
                Tagged::MarkedCode { language: *language, text, marked }
            }
            Self::Note(text) => Tagged::Note { text },
            Self::Table(table) => Tagged::Table(table),
            Self::Figure(figure, path) => Tagged::Figure { path: path.to_string_lossy(), figure },
            Self::Diagnostic(diagnostic) => Tagged::Diagnostic(diagnostic),
            Self::Progress(progress) => Tagged::Progress(progress),
        };
        tagged.serialize(serializer)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Script,
    Cuda,
    Plain,
}

/// News of a long piece of work.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Progress {
    /// `done` parts out of `total` are finished. `detail` is a live figure, such as the loss.
    At { task: String, done: u64, total: u64, detail: String },
    /// The work is over, whether or not it succeeded.
    Finished,
}

/// Where output goes.
pub trait Sink {
    /// Shows one report. Fails if a picture cannot be written or the reader has gone away.
    fn show(&self, report: Report) -> anyhow::Result<()>;
}

/// A sink that keeps what it is given.
#[derive(Default)]
pub struct Recorder(std::cell::RefCell<Vec<Report>>);

impl Recorder {
    /// Hands over everything shown since the last call.
    pub fn take(&self) -> Vec<Report> {
        self.0.take()
    }
}

impl Sink for Recorder {
    fn show(&self, report: Report) -> anyhow::Result<()> {
        self.0.borrow_mut().push(report);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_report_serialises_as_an_object_with_a_type() {
        let mut table = Table::new("Times").right("ms");
        table.row(["1.5"]);
        let graph = Figure::Graph(Graph { title: "y".into(), nodes: Vec::new() });
        let reports = [
            Report::Text("3".into()),
            Report::Code(Language::Cuda, "int i;".into()),
            Report::Table(table),
            Report::Figure(Figure::Panels(vec![graph]), "y.png".into()),
            Report::Progress(Progress::Finished),
        ];
        let wanted = json!([
            {"type": "text", "text": "3"},
            {"type": "code", "language": "cuda", "text": "int i;"},
            {
                "type": "table", "title": "Times", "columns": [{"name": "ms", "align": "right"}],
                "rows": [["1.5"]], "notes": [],
            },
            {
                "type": "figure", "path": "y.png",
                "figure": {"panels": [{"graph": {"title": "y", "nodes": []}}]},
            },
            {"type": "progress", "state": "finished"},
        ]);
        assert_eq!(json!(reports), wanted);
    }
}
