//! The sink that gathers a Markdown document, with its pictures in files beside it.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Look, plot, render};
use crate::report::{Align, Figure, Language, Report, Sink, Table};
use crate::system::files;

pub struct Handout {
    path: PathBuf,
    blocks: RefCell<Vec<String>>,
    /// Printed lines that follow one another share a block.
    printed: RefCell<Vec<String>>,
    figures: Cell<usize>,
}

impl Handout {
    /// A handout to be written to `path`. `notes.md` keeps its pictures in `notes-pictures/`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            blocks: RefCell::default(),
            printed: RefCell::default(),
            figures: Cell::new(0),
        }
    }

    /// Writes the document.
    pub fn finish(&self) -> Result<()> {
        self.end_printing();
        files::write_atomically(&self.path, (self.blocks.borrow().join("\n\n") + "\n").as_bytes())
    }

    fn end_printing(&self) {
        let printed = self.printed.take().join("\n");
        if !printed.trim().is_empty() {
            self.blocks.borrow_mut().push(fenced("text", &printed));
        }
    }

    fn picture(&self, figure: &Figure, original: &Path) -> Result<String> {
        self.figures.set(self.figures.get() + 1);
        let name = original.file_name().unwrap_or_default().to_string_lossy();
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        // The number keeps apart two figures that a lesson saves under one name.
        let link = format!("{stem}-pictures/{:02}-{name}", self.figures.get());
        plot::save(figure, &self.path.with_file_name(&link))?;
        Ok(format!("![{name}]({})", link.replace(' ', "%20")))
    }
}

impl Sink for Handout {
    fn show(&self, report: Report) -> Result<()> {
        let block = match &report {
            Report::Progress(_) => return Ok(()),
            Report::Text(_) | Report::Diagnostic(_) => {
                self.printed.borrow_mut().push(render(&report, Look::default()));
                return Ok(());
            }
            Report::Prose(markdown) => markdown.trim().to_owned(),
            Report::Code(Language::Script, source) => fenced("rhai", source),
            Report::Code(Language::Cuda, source) => fenced("cuda", source),
            Report::Code(Language::Plain, source) => fenced("text", source),
            Report::Note(note) => textwrap::indent(note, "> "),
            Report::Table(table) => markdown_table(table),
            Report::Figure(figure, path) => self.picture(figure, path)?,
        };
        self.end_printing();
        self.blocks.borrow_mut().push(block);
        Ok(())
    }
}

fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_matches('\n'))
}

fn markdown_table(table: &Table) -> String {
    fn line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
        let escape = |cell: &str| {
            let cell = cell.replace('|', "\\|").replace('*', "\\*").replace('_', "\\_");
            cell.replace('<', "&lt;").replace('\n', "<br>")
        };
        format!("| {} |", cells.map(escape).collect::<Vec<_>>().join(" | "))
    }
    let rule = |&(_, align): &(String, Align)| if align == Align::Right { "---:" } else { "---" };
    let mut lines = vec![line(table.columns.iter().map(|(heading, _)| heading.as_str()))];
    lines.push(line(table.columns.iter().map(rule)));
    lines.extend(table.rows.iter().map(|row| line(row.iter().map(String::as_str))));
    let title = (!table.title.is_empty()).then(|| format!("**{}**", table.title));
    let blocks = title.into_iter().chain([lines.join("\n")]).chain(table.notes.iter().cloned());
    blocks.collect::<Vec<_>>().join("\n\n")
}
