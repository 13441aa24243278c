//! Draws the labelled source lines of a diagnostic.
//!
//! A line that the terminal wrapped would no longer stand above its carets, so one that is too wide
//! is cut down to its place. A label of several lines is marked on its first.

use std::ops::Range;

use anstyle::Style;
use textwrap::core::display_width;
use unicode_width::UnicodeWidthChar;

use super::controls::visible;
use super::{Look, palette};
use crate::report::Label;

const CUT: &str = "…";
const TAB_WIDTH: usize = 4;
/// Even in a pipe, a source line is shown no wider than this.
const WIDEST_LINE: usize = 120;
/// A label's message goes under its carets when there is less room than this beside them,
/// or too little for one of its words.
const LEAST_ROOM: usize = 16;

/// The first label is the primary place, and is marked in `style`.
pub fn draw(labels: &[Label], style: Style, look: Look) -> Vec<String> {
    let digits = number_width(labels);
    let border =
        |number: &str, mark: &str| look.paint(palette::CODE, &format!("{number:>digits$} {mark}"));
    let room = look.columns.unwrap_or(WIDEST_LINE).saturating_sub(digits + " │ ".chars().count());
    // Files come in the order that they are first named, and a file's labels in reading order.
    let first_in_file = |label: &Label| labels.iter().position(|it| it.source == label.source);
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&index| (first_in_file(&labels[index]), labels[index].bytes.start));

    let mut lines = Vec::new();
    for file in order.chunk_by(|&a, &b| labels[a].source == labels[b].source) {
        let main = &labels[file.iter().copied().min().unwrap_or(0)];
        let (line, column) = place(main);
        let name: String = main.source.name.chars().map(visible).collect();
        lines.push(format!("{} {name}:{line}:{column}", border("", "┌─")));
        let mut shown: Option<(usize, String)> = None;
        for &index in file {
            let (label, line) = (&labels[index], place(&labels[index]).0);
            let (text, marked) = crop(label, room);
            let numbered = |line: usize, text: &str| {
                format!("{} {text}", border(&line.to_string(), "│")).trim_end().to_owned()
            };
            match shown.as_ref().map_or(0, |(last, _)| line - last) {
                0 | 1 => {}
                2 => lines.push(numbered(line - 1, &crop(&line_above(label), room).0)),
                _ => lines.push(border("", "·")),
            }
            let row = numbered(line, &text);
            if shown.replace((line, text)) != shown {
                lines.push(row);
            }
            let (mark, style) = if index == 0 { ("^", style) } else { ("-", palette::CODE) };
            let message: String = label.message.chars().map(visible).collect();
            for row in underline(marked, mark, &message, room) {
                lines.push(format!("{} {}", border("", "│"), look.paint(style, &row)));
            }
        }
    }
    lines
}

/// The columns that the line numbers take.
pub fn number_width(labels: &[Label]) -> usize {
    labels.iter().map(|label| place(label).0.to_string().len()).max().unwrap_or(1)
}

fn place(label: &Label) -> (usize, usize) {
    label.source.position(label.bytes.start)
}

/// The start of the line above a label's.
fn line_above(label: &Label) -> Label {
    let before = &label.source.text[..label.whole_characters().start];
    let start = before.rmatch_indices('\n').nth(1).map_or(0, |(newline, _)| newline + 1);
    Label { bytes: start..start, ..label.clone() }
}

fn width(character: char) -> usize {
    if character == '\t' { TAB_WIDTH } else { visible(character).width().unwrap_or(0) }
}

/// As many of these characters as fit in `room` columns.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
    let mut used = 0;
    let fits = |&character: &char| {
        used += width(character);
        used <= room
    };
    characters.take_while(fits).collect()
}

fn columns(characters: &[char]) -> usize {
    characters.iter().copied().map(width).sum()
}

/// At most `room` columns of the label's first line, and which of them the label covers.
fn crop(label: &Label, room: usize) -> (String, Range<usize>) {
    let (text, bytes) = (&label.source.text, label.whole_characters());
    let mut before = text[..bytes.start].rsplit('\n').next().unwrap_or_default();
    let rest = text[bytes.start..].lines().next().unwrap_or_default().trim_end();
    let fits = |before: &str| before.chars().chain(rest.chars()).map(width).sum::<usize>() <= room;
    if !fits(before) {
        before = before.trim_start();
    }
    // Each end of a line that is cut may need a column for its mark. What comes before the place
    // gets a third of the others, and whatever the rest of the line does not need.
    let room = if fits(before) { room } else { room.saturating_sub(2) };
    let wanted_after = columns(&fitting(rest.chars(), room - room / 3));
    let mut left = fitting(before.chars().rev(), room - wanted_after);
    left.reverse();
    let right = fitting(rest.chars(), room - columns(&left));

    let mark =
        |kept: &[char], all: &str| if all.chars().nth(kept.len()).is_some() { CUT } else { "" };
    let (opening, closing) = (mark(&left, before), mark(&right, rest));
    let kept: String = left.iter().chain(&right).copied().map(visible).collect();
    let start = opening.chars().count() + columns(&left);
    let covered = text[bytes].chars().take(right.len()).map(width).sum::<usize>().max(1);
    let kept = kept.replace('\t', &" ".repeat(TAB_WIDTH));
    (format!("{opening}{kept}{closing}"), start..start + covered)
}

/// The row of marks under the `marked` columns, with the message beside or below them.
fn underline(marked: Range<usize>, mark: &str, message: &str, room: usize) -> Vec<String> {
    let marks = " ".repeat(marked.start) + mark.repeat(marked.len()).as_str();
    let beside = room.saturating_sub(marked.end + 1);
    let longest_word = message.split(' ').map(display_width).max().unwrap_or(0);
    let text = if message.is_empty() {
        marks
    } else if beside >= LEAST_ROOM.min(display_width(message)).max(longest_word) {
        let indent = format!("\n{}", " ".repeat(marked.end + 1));
        format!("{marks} {}", Look::plain(beside).wrap(message, "").replace('\n', &indent))
    } else {
        format!("{marks}\n{}", Look::plain(room).wrap(message, ""))
    };
    text.lines().map(str::to_owned).collect()
}
