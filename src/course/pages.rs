//! Output that is taller than the screen, which is shown a page at a time.

use std::cell::RefCell;
use std::collections::VecDeque;

use anyhow::Result;

use super::Prompt;
use crate::report::{Report, Table};

/// Under a page are a line on what to type, and the prompt.
pub const ROWS_BELOW: usize = 2;
/// An exercise has a line at least on its starter, and one on where its file is, each after a blank.
pub const ROWS_FOR_FILE: usize = 4;

/// Whether some output, and blocks with a blank line before each, make no more than a page.
pub fn fits(prompt: &dyn Prompt, output: &[Report], blocks: &[Report]) -> bool {
    prompt.spare_rows(output, blocks).is_some_and(|rows| rows >= ROWS_BELOW)
}

/// How many rows of the screen a report takes. Where there is no screen, it takes none.
pub fn rows_of(prompt: &dyn Prompt, report: &Report) -> usize {
    let spare = |output| prompt.spare_rows(output, &[]).unwrap_or(0);
    spare(&[]) - spare(std::slice::from_ref(report))
}

/// What is still to be shown, in sections that each stay on one page if they can.
#[derive(Default)]
pub struct Pages(VecDeque<Vec<Report>>);

impl Pages {
    /// Each report is a section.
    pub fn of(reports: impl IntoIterator<Item = Report>) -> Self {
        Self::of_sections(reports.into_iter().map(|report| vec![report]))
    }

    pub fn of_sections(sections: impl IntoIterator<Item = Vec<Report>>) -> Self {
        Self(sections.into_iter().collect())
    }

    /// The report that the next page starts with.
    pub fn next(&self) -> Option<&Report> {
        self.0.front()?.first()
    }

    /// As many sections as fit, or else the first. If that is text or a table, it is cut.
    pub fn take(&mut self, prompt: &dyn Prompt) -> Vec<Report> {
        let mut page = self.0.pop_front().unwrap_or_default();
        if let [only] = &page[..]
            && !fits(prompt, &[], &page)
            && let Some([start, rest]) = (1..)
                .map_while(|rows| cut(only, rows))
                .take_while(|parts| fits(prompt, &[], &parts[..1]))
                .last()
        {
            self.0.push_front(vec![rest]);
            return vec![start];
        }
        while let Some(section) =
            self.0.pop_front_if(|next| fits(prompt, &[], &[&page[..], &next[..]].concat()))
        {
            page.extend(section);
        }
        page
    }
}

/// The first rows of a report and the others, if it has others.
fn cut(report: &Report, rows: usize) -> Option<[Report; 2]> {
    let halves = |text: &str| {
        let (end, _) = text.trim_end().match_indices('\n').nth(rows - 1)?;
        Some([&text[..end], &text[end + 1..]].map(str::to_owned))
    };
    match report {
        Report::Code(language, text) => Some(halves(text)?.map(|it| Report::Code(*language, it))),
        Report::Text(text) => Some(halves(text)?.map(Report::Text)),
        Report::Table(table) if rows < table.rows.len() => {
            let (columns, (first, others)) = (table.columns.clone(), table.rows.split_at(rows));
            let start = Table { columns, rows: first.to_vec(), ..Table::new(&table.title) };
            Some([start, Table { rows: others.to_vec(), ..table.clone() }].map(Report::Table))
        }
        _ => None,
    }
}

/// The rest of a command's output, and what it is called. Enter shows it, and any other entry
/// drops it.
#[derive(Default)]
struct Unread(RefCell<(Pages, &'static str)>);

/// Shows the first page of a command's output, and offers the `rest`.
pub fn show(prompt: &dyn Prompt, mut pages: Pages, rest: &'static str) -> Result<()> {
    prompt.show_blocks(pages.take(prompt))?;
    if pages.next().is_none() {
        return Ok(());
    }
    prompt.interpreter().state::<Unread>().0.replace((pages, rest));
    prompt.interpreter().show(Report::Note(format!("Press Enter for {rest}.")))
}

/// Takes an empty entry, if there is a page to show for it.
pub fn intercept(prompt: &dyn Prompt, entry: &str) -> Result<bool> {
    let (pages, rest) = prompt.interpreter().state::<Unread>().0.take();
    if pages.next().is_none() || !entry.trim().is_empty() {
        return Ok(false);
    }
    show(prompt, pages, rest).map(|()| true)
}
