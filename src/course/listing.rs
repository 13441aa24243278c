//! An exercise's files, cut down to what a short screen has room for.
//!
//! Whole lines are kept or left out, and a function's signature is never cut.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::definitions::{Definition, definitions};
use super::lesson::{Lesson, Task};
use super::words_in;
use crate::report::Report;

/// Stands for lines that are left out.
const GAP: &str = "...";

/// A file's lines, counted from 0, and the definitions among them.
struct Outline<'a> {
    lines: Vec<&'a str>,
    parts: Vec<Part>,
}

struct Part {
    definition: Definition,
    /// The comment above it, its signature, and the rest of it.
    comment: Range<usize>,
    head: Range<usize>,
    body: Range<usize>,
}

impl<'a> Outline<'a> {
    fn of(text: &'a str, task: &Task) -> Self {
        let lines = Vec::from_iter(text.trim_end().lines());
        let line_of = |byte: usize| text[..byte].matches('\n').count();
        let part = |definition: Definition| {
            let first = line_of(definition.bytes.start);
            let end = first + definition.text.trim_end().lines().count();
            let brace = definition.text.find('{').filter(|_| definition.is_function);
            let body = brace.map_or(end, |at| line_of(definition.bytes.start + at) + 1);
            let above = lines[..first].iter().rev().take_while(|line| is_comment(line)).count();
            Part { definition, comment: first - above..first, head: first..body, body: body..end }
        };
        Self { parts: definitions(text, task.language).into_iter().map(part).collect(), lines }
    }

    /// The kept lines, each with its number, and a gap where others with text lie between them.
    fn rows(&self, kept: &BTreeSet<usize>) -> Vec<(Option<usize>, String)> {
        let (mut rows, mut next) = (Vec::new(), kept.first().copied().unwrap_or(0));
        for &at in kept {
            if let Some(hidden) = self.lines[next..at].iter().find(|line| !line.trim().is_empty()) {
                let indent = &hidden[..hidden.len() - hidden.trim_start().len()];
                rows.push((None, format!("{indent}{GAP}")));
            }
            rows.push((Some(at), self.lines[at].to_owned()));
            next = at + 1;
        }
        rows
    }
}

impl Part {
    /// Whether the other file has it too, as it is here.
    fn is_in(&self, other: &Outline) -> bool {
        let code = code_of(&self.definition.text);
        other.parts.iter().any(|part| code_of(&part.definition.text) == code)
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

/// Without its comments and its blanks.
fn code_of(text: &str) -> String {
    let code = text.lines().filter_map(|line| line.split("//").next());
    code.flat_map(str::split_whitespace).collect()
}

/// The lines of `new` that hold code which `old` lacks there.
pub fn added_lines(old: &str, new: &str) -> Vec<usize> {
    let code = |text: &str| {
        let lines = text.lines().map(code_of).enumerate();
        lines.filter(|(_, code)| !code.is_empty()).unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let ((_, old), (numbers, new)) = (code(old), code(new));
    let changes = capture_diff_slices(Algorithm::Myers, &old, &new);
    let added = changes.iter().filter(|change| change.tag() != DiffTag::Equal);
    added.flat_map(|change| change.new_range()).map(|at| numbers[at]).collect()
}

/// As much of the starter as fits in `rows`, or `None` if not even what the task needs does. That
/// is each `TODO`, and the signature of all that is to be changed or that the solution calls.
pub fn starter_piece(lesson: &Lesson, task: &Task, rows: usize) -> Option<String> {
    let (starter, solution) =
        (Outline::of(&task.starter.text, task), Outline::of(&task.solution.text, task));
    // The solution may take from a header what the starter spells out.
    let headers = lesson.headers_of(&task.solution);
    let headers = Vec::from_iter(headers.iter().map(|header| Outline::of(&header.text, task)));
    let is_given = |part: &Part| headers.iter().chain([&solution]).any(|file| part.is_in(file));
    let lines = &starter.lines;
    let mut marks = BTreeSet::new();
    for at in (0..lines.len()).filter(|&at| lines[at].contains("TODO")) {
        marks.extend(at..=at + lines[at + 1..].iter().take_while(|line| is_comment(line)).count());
    }
    let (open, given): (Vec<&Part>, Vec<&Part>) = starter.parts.iter().partition(|part| {
        !is_given(part) || marks.range(part.head.start..part.body.end).next().is_some()
    });
    let added = added_lines(&task.starter.text, &task.solution.text);
    let called: BTreeSet<&str> =
        added.iter().flat_map(|&at| words_in(solution.lines[at])).collect();
    let is_called =
        |part: &&Part| part.definition.names.iter().any(|name| called.contains(&**name));
    let used = Vec::from_iter(given.into_iter().filter(is_called));

    let mut kept = marks.clone();
    kept.extend(open.iter().chain(&used).flat_map(|part| part.head.clone()));
    if kept.is_empty() || starter.rows(&kept).len() > rows {
        return None;
    }
    // Without a `TODO` the task may be to find a bug, so its place must not decide what is shown.
    let mut to_change = Vec::from_iter(open.iter().flat_map(|part| part.body.clone()));
    to_change.sort_by_key(|&at| marks.iter().map(|mark| mark.abs_diff(at)).min());
    let wishes = (open.iter().map(|part| part.comment.clone()))
        .chain(to_change.into_iter().map(|at| at..at + 1))
        .chain(used.iter().flat_map(|part| [part.comment.clone(), part.body.clone()]));
    for wish in wishes {
        let more = kept.iter().copied().chain(wish).collect();
        if starter.rows(&more).len() <= rows {
            kept = more;
        }
    }
    Some(Vec::from_iter(starter.rows(&kept).into_iter().map(|(_, row)| row)).join("\n"))
}

/// The solution, with the lines that the starter lacks marked. A brief one has only the signatures
/// of the functions that the starter has whole.
pub fn marked_solution(task: &Task, is_brief: bool) -> Report {
    let (starter, solution) =
        (Outline::of(&task.starter.text, task), Outline::of(&task.solution.text, task));
    let mut kept = BTreeSet::from_iter(0..solution.lines.len());
    for part in solution.parts.iter().filter(|part| is_brief && part.is_in(&starter)) {
        // The closing line stays, and a gap would save nothing in place of one line.
        if part.body.len() > 2 {
            kept.retain(|at| !(part.body.start..part.body.end - 1).contains(at));
        }
    }
    let (rows, added) =
        (solution.rows(&kept), added_lines(&task.starter.text, &task.solution.text));
    let is_added = |row: &usize| rows[*row].0.is_some_and(|at| added.contains(&at));
    let marked = (0..rows.len()).filter(is_added).collect();
    let text = Vec::from_iter(rows.into_iter().map(|(_, row)| row)).join("\n");
    Report::MarkedCode { language: task.language, text, marked }
}

#[cfg(test)]
mod tests {
    use anyhow::Result;

    use super::*;
    use crate::course::Catalog;
    use crate::course::lesson::Folder;

    #[test]
    fn a_piece_of_a_starter_has_the_signatures_that_the_task_needs() -> Result<()> {
        let lesson = Catalog::of(Folder::built_in()).find("cuda-basics")?;
        let task = lesson.find_task("host-code")?;
        let piece = starter_piece(&lesson, task, 6).unwrap();
        for wanted in ["__global__ void add(const float* a,", "void add_on_gpu(", "TODO", GAP] {
            assert!(piece.contains(wanted), "{piece}");
        }
        assert!(!piece.contains("main"), "{piece}");
        assert_eq!(starter_piece(&lesson, task, 2), None);
        Ok(())
    }

    #[test]
    fn a_helper_that_the_solution_includes_is_shown_only_if_it_is_called() -> Result<()> {
        let lesson = Catalog::of(Folder::built_in()).find("fusion")?;
        let piece = starter_piece(&lesson, lesson.find_task("layer-norm")?, 8).unwrap();
        assert!(
            piece.contains("float block_sum(") && !piece.contains("float warp_sum("),
            "{piece}"
        );
        Ok(())
    }

    #[test]
    fn no_piece_of_any_starter_is_too_long_or_cuts_a_signature() {
        let lessons = Catalog::of(Folder::built_in()).lessons;
        for (lesson, task) in
            lessons.iter().flat_map(|it| it.tasks.iter().map(move |task| (it, task)))
        {
            let starter = Outline::of(&task.starter.text, task);
            for rows in [3, 6, 10] {
                let Some(piece) = starter_piece(lesson, task, rows) else { continue };
                assert!(piece.lines().count() <= rows, "{piece}");
                for head in starter.parts.iter().map(|part| &starter.lines[part.head.clone()]) {
                    let is_begun = head[0].contains('(') && piece.contains(head[0]);
                    assert!(!is_begun || piece.contains(&head.join("\n")), "{piece}");
                }
            }
        }
    }

    #[test]
    fn only_new_code_counts_as_added() {
        let old = "fn f(v) {\n    // TODO\n    t = 0\n}";
        let new =
            "// Why.\nfn f(v) {\n  t = 0  // a start\n\n  for x in v {\n    t += x\n  }\n  t\n}";
        assert_eq!(added_lines(old, new), [4, 5, 6, 7]);
    }
}
