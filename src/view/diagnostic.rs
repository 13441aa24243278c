//! Draws a diagnostic with its source lines.

use std::ops::Range;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::{self, Config, Styles, StylesWriter, termcolor::Ansi};

use super::{Look, palette};
use crate::report::{Diagnostic, Label};

/// A source line longer than this, as from a huge paste, is shown only near the place.
const LONGEST_LINE: usize = 400;
const EXCERPT_BYTES: usize = 30;

pub fn render(diagnostic: &Diagnostic, look: Look) -> String {
    let mut parts = vec![header(diagnostic, look)];
    let long = diagnostic
        .labels
        .iter()
        .any(|label| lines_of(label).lines().any(|line| line.len() > LONGEST_LINE));
    let drawn = if long { None } else { snippet(&diagnostic.labels, diagnostic.is_error(), look) };
    let drawn = drawn
        .unwrap_or_else(|| diagnostic.labels.iter().map(|label| excerpt(label, look)).collect());
    // The notes line up with the border, whose place depends on the width of the line numbers.
    let plain = drawn.split('┌').next().filter(|_| drawn.contains('┌')).unwrap_or("  ");
    let margin = " ".repeat(textwrap::core::display_width(plain));
    parts.extend(drawn.lines().map(str::to_owned));
    for note in &diagnostic.notes {
        let wrapped = look.narrower(margin.len() + 2).wrap(note, "");
        parts.push(format!("{margin}= {}", wrapped.replace('\n', &format!("\n{margin}  "))));
    }
    parts.join("\n")
}

fn header(diagnostic: &Diagnostic, look: Look) -> String {
    let (word, style) = if diagnostic.is_error() {
        ("error", palette::ERROR)
    } else {
        ("warning", palette::WARNING)
    };
    let kind = diagnostic.kind.map(|kind| format!("[{}]", kind.name())).unwrap_or_default();
    let opening = format!("{word}{kind}:");
    let message = clip(&diagnostic.message);
    let wrapped = look.wrap(&format!("{opening} {message}"), "  ");
    [look.paint(style, &opening), look.paint(palette::STRONG, &wrapped[opening.len()..])].concat()
}

/// A message may quote what was typed, which may be enormous.
fn clip(message: &str) -> String {
    let kept = &message[..message.floor_char_boundary(4 * LONGEST_LINE)];
    if kept.len() < message.len() { format!("{kept}...") } else { message.to_owned() }
}

/// A label's range, made safe to slice its source with.
fn bytes_of(label: &Label) -> Range<usize> {
    let text = &label.source.text;
    let start = text.floor_char_boundary(label.bytes.start);
    start..text.ceil_char_boundary(label.bytes.end).max(start)
}

fn lines_of(label: &Label) -> &str {
    let (text, bytes) = (&label.source.text, bytes_of(label));
    let start = text[..bytes.start].rfind('\n').map_or(0, |newline| newline + 1);
    &text[start..text[bytes.end..].find('\n').map_or(text.len(), |newline| bytes.end + newline)]
}

/// The labelled source lines, without codespan's own header and its empty border lines.
fn snippet(labels: &[Label], is_error: bool, look: Look) -> Option<String> {
    let mut files = SimpleFiles::new();
    let mut sources = Vec::new();
    let severity = if is_error { codespan::Severity::Error } else { codespan::Severity::Warning };
    let mut drawn = codespan::Diagnostic::new(severity);
    for (index, label) in labels.iter().enumerate() {
        let file = sources.iter().position(|&known| known == &label.source).unwrap_or_else(|| {
            sources.push(&label.source);
            files.add(label.source.name.as_str(), label.source.text.as_str())
        });
        let style = if index == 0 {
            codespan::LabelStyle::Primary
        } else {
            codespan::LabelStyle::Secondary
        };
        drawn
            .labels
            .push(codespan::Label::new(style, file, bytes_of(label)).with_message(&label.message));
    }
    let config = Config::default();
    let plain = term::emit_into_string(&config, &files, &drawn).ok()?;
    let mut coloured = Vec::new();
    if look.colour {
        let styles = Styles::default();
        term::emit_to_write_style(
            &mut StylesWriter::new(Ansi::new(&mut coloured), &styles),
            &config,
            &files,
            &drawn,
        )
        .ok()?;
    }
    let coloured = String::from_utf8_lossy(&coloured);
    let shown = if look.colour { &*coloured } else { &plain };
    let kept = shown
        .lines()
        .zip(plain.lines())
        .skip(1)
        .filter(|(_, plain)| !matches!(plain.trim(), "" | "│"));
    Some(kept.map(|(line, _)| format!("{line}\n")).collect())
}

fn excerpt(label: &Label, look: Look) -> String {
    let (text, at) = (&label.source.text, bytes_of(label).start);
    let before = &text[text.floor_char_boundary(at.saturating_sub(EXCERPT_BYTES))..at];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after =
        text[at..text.floor_char_boundary(at + EXCERPT_BYTES)].lines().next().unwrap_or_default();
    let (line, column) = label.source.position(at);
    let gap = " ".repeat(textwrap::core::display_width(before));
    let pointer = look.paint(palette::ERROR, format!("^ {}", label.message).trim_end());
    format!(
        "  ┌─ {}:{line}:{column}\n  │ ...{before}{after}...\n  │    {gap}{pointer}\n",
        label.source.name
    )
}
