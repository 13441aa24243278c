//! Finds the table in a text: its separator, its header, and the titles and totals around it.

use anyhow::{Result, bail, ensure};
use csv::StringRecord;
use unicode_normalization::UnicodeNormalization;

use super::number;

/// On a tie the earlier wins, since commas also turn up inside numbers.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];
const LINES_TO_JUDGE_BY: usize = 50;

/// The text of a table, and what separates its cells.
pub struct Sheet {
    pub path: String,
    text: String,
    pub separator: u8,
}

impl Sheet {
    pub fn new(path: &str, mut text: String) -> Self {
        // Excel's own hint. Its line stays, empty, so that lines keep their numbers.
        let first_line = text.lines().next().unwrap_or_default().trim_matches('"');
        let hint = first_line
            .strip_prefix("sep=")
            .and_then(|rest| rest.bytes().next())
            .filter(u8::is_ascii);
        if hint.is_some() {
            text.replace_range(..text.find('\n').unwrap_or(text.len()), "");
        }
        let separator = hint.unwrap_or_else(|| guess_separator(&text));
        if separator == b' ' {
            let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
            text = text.lines().map(squeeze).collect();
        } else if text.contains(" \"") {
            // A quote opens a cell only if nothing comes before it, not even a space.
            let separator = char::from(separator);
            text = text.replace(&format!("{separator} \""), &format!("{separator}\""));
        }
        Self { path: path.to_owned(), text, separator }
    }

    /// The rows that have something in them, each with the number of its line.
    pub fn records(&self) -> impl Iterator<Item = (u64, StringRecord)> {
        records(&self.text, self.separator)
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let has_content = |record: &StringRecord| {
        let is_remark =
            |first: &str| first.starts_with("```") || (first.starts_with('#') && record.len() == 1);
        record.iter().any(|cell| !cell.trim().is_empty()) && !record.get(0).is_some_and(is_remark)
    };
    let numbered = |record: StringRecord| {
        // A record's position is that of the empty lines before it.
        let (line, byte) =
            record.position().map_or((0, 0), |place| (place.line(), place.byte() as usize));
        let empty_lines =
            text.as_bytes().iter().skip(byte).take_while(|&&byte| byte == b'\n').count();
        (line + empty_lines as u64, record)
    };
    // Flexible reading of valid text from memory cannot fail.
    reader.into_records().map_while(Result::ok).filter(has_content).map(numbered)
}

/// The separator that gives the most rows of one length. Spaces are the last resort.
fn guess_separator(text: &str) -> u8 {
    let agreeing_rows = |separator: u8| {
        let lengths: Vec<usize> =
            records(text, separator).take(LINES_TO_JUDGE_BY).map(|(_, row)| row.len()).collect();
        let usual = most_common(lengths.iter().copied());
        if usual > 1 { lengths.iter().filter(|&&length| length == usual).count() } else { 0 }
    };
    let best = SEPARATORS.into_iter().rev().max_by_key(|&separator| agreeing_rows(separator));
    best.filter(|&separator| agreeing_rows(separator) > 0).unwrap_or(b' ')
}

/// The larger wins a tie.
fn most_common(values: impl Iterator<Item = usize>) -> usize {
    let mut counts = std::collections::BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(value, _)| value)
}

pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| number::is_number(cell)).count()
    }

    /// The cells up to the last that has something in it.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// A table in which every row has a cell under every heading.
pub struct Grid {
    pub path: String,
    pub separator: u8,
    /// Made up, as `column 1` and so on, if the file has none.
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
}

/// A cell, and where it is.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub text: &'a str,
    pub grid: &'a Grid,
    line: u64,
    column: usize,
}

impl Cell<'_> {
    pub fn place(&self) -> String {
        format!(
            "{}, line {}, column `{}`",
            self.grid.path, self.line, self.grid.headings[self.column]
        )
    }
}

impl Grid {
    pub fn cell<'a>(&'a self, row: &'a Row, column: usize) -> Cell<'a> {
        Cell { text: &row.cells[column], grid: self, line: row.line, column }
    }

    pub fn new(sheet: &Sheet) -> Result<Self> {
        let clean = |cell: &str| {
            cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0')
                .nfc()
                .collect()
        };
        let row = |(line, record): (u64, StringRecord)| Row {
            line,
            cells: record.iter().map(clean).collect(),
        };
        let mut rows: Vec<Row> = sheet.records().map(row).collect();
        let mut notes = Vec::new();
        let usual = most_common(rows.iter().map(Row::width));
        ensure!(
            usual > 1,
            "it has one column, but a table needs inputs and labels, separated by commas, \
             semicolons or tabs"
        );
        let above: Vec<Row> = rows.drain(..first_data_row(&rows, usual)).collect();
        // Of titles, group names, headings and units, the headings fill the most cells.
        let distinct = |row: &&Row| {
            row.cells
                .iter()
                .filter(|cell| !cell.is_empty())
                .collect::<std::collections::BTreeSet<_>>()
                .len()
        };
        let header = above.iter().rev().max_by_key(distinct).filter(|row| row.filled() * 2 > usual);
        let header = header.map(|best| {
            above
                .iter()
                .rfind(|row| distinct(row) == distinct(&best) && !is_units(row))
                .unwrap_or(best)
        });
        while let Some(footer) = rows.pop_if(|row| is_footer(row, usual)) {
            notes.push(format!("Line {} is a total or a remark, so it is left out.", footer.line));
        }
        ensure!(!rows.is_empty(), "it has headings but no rows of data");
        let width = header.map_or(usual, |header| header.width().max(usual));
        for row in &mut rows {
            let (line, cells) = (row.line, row.cells.len());
            if row.width() > width {
                let advice = if sheet.separator == b',' {
                    "; put quotes round a cell that holds a comma"
                } else {
                    ""
                };
                bail!("line {line} has {cells} cells, but the table has {width} columns{advice}");
            }
            ensure!(
                cells >= usual,
                "line {line} has only {cells} of {width} cells; is the file truncated?"
            );
            row.cells.resize(width, String::new());
        }
        let heading = |column: usize| match header {
            Some(header) => header.cells.get(column).cloned().unwrap_or_default(),
            None => format!("column {}", column + 1),
        };
        if let Some(header) = header {
            let (line, found) = (header.line, header.cells.len());
            ensure!(
                found >= usual,
                "line {line} has {found} headings, but the rows have {usual} cells; put quotes \
                 round a cell that holds the separator"
            );
            // A file that was glued together from several repeats its header.
            rows.retain(|row| {
                !row.cells.iter().zip(&header.cells).all(|(cell, heading)| cell == heading)
            });
        }
        Ok(Self {
            path: sheet.path.clone(),
            separator: sheet.separator,
            headings: (0..width).map(heading).collect(),
            rows,
            notes,
        })
    }
}

/// The first row that looks like most rows do: as wide, and with numbers if they have numbers.
fn first_data_row(rows: &[Row], usual_width: usize) -> usize {
    let full = |row: &Row| row.cells.len() >= usual_width && row.filled() * 2 > usual_width;
    let usual_numbers = most_common(rows.iter().filter(|row| full(row)).map(Row::numbers));
    if usual_numbers == 0 {
        return rows.iter().position(full).map_or(rows.len(), |header| header + 1);
    }
    // pandas numbers the columns of a table that has no headings.
    let counts_up = |row: &Row| {
        let numbers = row.cells.iter().skip_while(|cell| cell.is_empty());
        row.numbers() > 2
            && numbers
                .take(row.numbers())
                .enumerate()
                .all(|(place, cell)| *cell == place.to_string())
    };
    let is_data = |(place, row): (usize, &Row)| {
        let has_numbers = row.numbers() > 0 && row.numbers() * 2 >= usual_numbers;
        let is_gappy_data = place > 0
            && full(&rows[place - 1])
            && row.numbers() > 0
            && row.cells.len() >= usual_width;
        (full(row) && has_numbers && !(place == 0 && counts_up(row))) || is_gappy_data
    };
    rows.iter().enumerate().position(is_data).unwrap_or(rows.len())
}

/// Units are written short or in brackets: `cm`, `(kg)`, `-`.
fn is_units(row: &Row) -> bool {
    row.cells.iter().all(|cell| cell.chars().count() <= 3 || cell.starts_with(['(', '[']))
}

fn is_footer(row: &Row, usual_width: usize) -> bool {
    let first = row.cells.iter().find(|cell| !cell.is_empty()).map(|cell| cell.to_lowercase());
    let first = first.unwrap_or_default();
    let is_total = ["total", "totals", "grand total", "sum", "average", "mean"]
        .contains(&first.trim_end_matches(':'));
    is_total
        || (row.filled() == 1 && row.numbers() == 0 && (usual_width > 2 || row.cells.len() == 1))
}
