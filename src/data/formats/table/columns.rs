//! Decides what each column of a table is: the label, a number, a category or nothing of use.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::encode::{Categories, Coding, Encoder};
use super::grid::{Cell, Grid};
use super::number::{self, is_missing, is_number};
use crate::data::formats::{Part, ReadOptions};

/// Headings that mark the label column, the surest first.
const LABEL_HEADINGS: &[&str] =
    &["label", "labels", "class", "target", "species", "outcome", "survived", "diagnosis"];
const ROW_NUMBER_HEADINGS: &[&str] = &["", "#", "id", "index", "unnamed: 0"];

/// A column of text with more values than this is not a category.
const MOST_CATEGORIES: usize = 32;

/// The tables of all parts, which have the same columns.
struct Tables<'a>(&'a [(Part, Grid)]);

/// Chooses the label column, and how it and each useful other column become numbers.
pub fn decide(
    grids: &mut Vec<(Part, Grid)>,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Encoder> {
    let label = label_column(&grids[0].1, options.label.as_deref())?;
    align(grids, label, notes)?;
    let tables = Tables(grids);
    let Grid { headings, path, .. } = &grids[0].1;
    notes.push(format!(
        "The labels are in column `{}`; the `label` option names another.",
        headings[label]
    ));
    let mut inputs = Vec::new();
    for (column, heading) in headings.iter().enumerate().filter(|&(column, _)| column != label) {
        match tables.input_coding(column) {
            Ok(coding) => inputs.push((column, coding)),
            Err(EMPTY) if heading.is_empty() => {}
            Err(reason) => notes.push(format!("Column `{heading}` is left out: {reason}.")),
        }
    }
    ensure!(!inputs.is_empty(), "{path} has no column of numbers or categories beside its labels");
    let numeric = inputs.iter().filter(|(_, coding)| matches!(coding, Coding::Number));
    let required: Vec<usize> = numeric.map(|&(column, _)| column).chain([label]).collect();
    let decimal = options.decimal.map_or_else(|| tables.decimal_mark(&required), Ok)?;
    let target = (label, tables.label_coding(label, decimal)?);
    for (column, coding) in inputs.iter().chain([&target]) {
        if let Coding::Category(Categories { merged: Some((rare, usual)), .. }) = coding {
            notes.push(format!(
                "In column `{}`, spellings such as `{rare}` count as `{usual}`.",
                headings[*column]
            ));
        }
    }
    Ok(Encoder { inputs, target, required, decimal })
}

fn label_column(grid: &Grid, chosen: Option<&str>) -> Result<usize> {
    let (headings, path) = (&grid.headings, &grid.path);
    let named = |name: &str| {
        headings.iter().position(|heading| heading.to_lowercase() == name.trim().to_lowercase())
    };
    if let Some(chosen) = chosen {
        let numbered =
            chosen.parse::<usize>().ok().filter(|number| (1..=headings.len()).contains(number));
        let column = named(chosen).or(numbered.map(|number| number - 1));
        return column.with_context(|| {
            format!("{path} has no column `{chosen}`; it has {}", headings.join(", "))
        });
    }
    let column = LABEL_HEADINGS.iter().find_map(|name| named(name));
    let present = |column: usize| {
        grid.rows.iter().map(move |row| row.cells[column].as_str()).filter(|cell| !is_missing(cell))
    };
    if let Some(column) = column {
        ensure!(
            present(column).next().is_some(),
            "in {path}, the label column `{}` is empty",
            headings[column]
        );
        return Ok(column);
    }
    let filled: Vec<usize> =
        (0..headings.len()).filter(|&column| present(column).next().is_some()).collect();
    let is_class = |&column: &usize| {
        let kinds = present(column).collect::<BTreeSet<_>>().len();
        !present(column).any(is_number) && kinds > 1 && (kinds < grid.rows.len() || kinds <= 3)
    };
    match filled.iter().copied().filter(is_class).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        _ => filled.last().copied().with_context(|| format!("{path} has no values")),
    }
}

/// Puts the other tables' columns in the order of the first's, and drops a table without labels.
fn align(grids: &mut Vec<(Part, Grid)>, label: usize, notes: &mut Vec<String>) -> Result<()> {
    let mut others = grids.split_off(1);
    let (headings, first_path) = (grids[0].1.headings.clone(), grids[0].1.path.clone());
    for (part, mut grid) in others.drain(..) {
        let place = |heading: &String| {
            grid.headings.iter().position(|other| other.eq_ignore_ascii_case(heading))
        };
        if place(&headings[label]).is_none() {
            notes.push(format!("{} has no labels, so it is left out.", grid.path));
            continue;
        }
        if grid.headings != headings {
            let missing = |heading| {
                format!("{} lacks the column `{heading}`, which {first_path} has", grid.path)
            };
            let order =
                headings.iter().map(|heading| place(heading).with_context(|| missing(heading)));
            let order = order.collect::<Result<Vec<usize>>>()?;
            for row in &mut grid.rows {
                row.cells = order.iter().map(|&column| row.cells[column].clone()).collect();
            }
            grid.headings = headings.clone();
        }
        grids.push((part, grid));
    }
    Ok(())
}

const EMPTY: &str = "it is empty";

impl Tables<'_> {
    /// The cells of a column that have a value.
    fn cells(&self, column: usize) -> impl Iterator<Item = Cell<'_>> {
        let cells = self
            .0
            .iter()
            .flat_map(move |(_, grid)| grid.rows.iter().map(move |row| grid.cell(row, column)));
        cells.filter(|cell| !is_missing(cell.text))
    }

    /// Whether at least half of the cells are numbers. The others are then mistakes to report.
    fn is_numeric(&self, column: usize) -> bool {
        self.cells(column).filter(|cell| is_number(cell.text)).count() * 2
            >= self.cells(column).count()
    }

    /// Fails with the reason why the column is of no use.
    fn input_coding(&self, column: usize) -> Result<Coding, &'static str> {
        let count = self.cells(column).count();
        let values: BTreeSet<&str> = self.cells(column).map(|cell| cell.text).collect();
        let heading = &self.0[0].1.headings[column];
        let names_rows = ROW_NUMBER_HEADINGS.contains(&heading.to_lowercase().as_str())
            || ["_id", " id", "Id", "ID"].iter().any(|ending| heading.ends_with(ending));
        if count == 0 {
            Err(EMPTY)
        } else if names_rows && (values.len() == count || self.0.len() > 1) {
            Err("it only numbers the rows")
        } else if self.is_numeric(column) {
            Ok(Coding::Number)
        } else if (2..=MOST_CATEGORIES).contains(&values.len()) && values.len() < count {
            Ok(Coding::Category(Categories::new(self.cells(column).map(|cell| cell.text), '.')))
        } else {
            Err("it is text, and not a choice among a few values")
        }
    }

    fn label_coding(&self, column: usize, decimal: char) -> Result<Coding> {
        let categories = Categories::new(self.cells(column).map(|cell| cell.text), decimal);
        let names = &categories.names;
        let many = names.len() > MOST_CATEGORIES && names.len() * 5 > self.cells(column).count();
        let has_fraction =
            names.iter().any(|name| name.parse::<f64>().is_ok_and(|value| value.fract() != 0.0));
        if self.is_numeric(column) && (many || has_fraction) {
            return Ok(Coding::Number);
        }
        let grid = &self.0[0].1;
        ensure!(
            !many || names.len() * 2 <= self.cells(column).count(),
            "in {}, nearly every row has its own `{}`, so that is not a class; name the label \
             column with the `label` option",
            grid.path,
            grid.headings[column]
        );
        Ok(Coding::Category(categories))
    }

    /// Goes by the cells that can be read in only one way.
    fn decimal_mark(&self, columns: &[usize]) -> Result<char> {
        let (mut point, mut comma, mut open) = (None, None, None);
        for cell in columns.iter().flat_map(|&column| self.cells(column)) {
            match (number::parse(cell.text, '.'), number::parse(cell.text, ',')) {
                (Some(_), None) => point = point.or(Some(cell)),
                (None, Some(_)) => comma = comma.or(Some(cell)),
                (one, other) if one != other => open = open.or(Some(cell)),
                _ => {}
            }
        }
        match (point, comma, open) {
            (Some(point), Some(comma), _) => bail!(
                "the decimal marks disagree: {} has `{}`, but {} has `{}`",
                point.place(),
                point.text,
                comma.place(),
                comma.text
            ),
            (None, Some(_), _) => Ok(','),
            // Semicolons are what spreadsheets use where the point groups thousands.
            (None, None, Some(cell)) if cell.text.contains(',') || cell.grid.separator == b';' => {
                bail!(
                    "{}: `{}` could have a decimal mark or a thousands mark; set the `decimal` \
                     option to `.` or `,`",
                    cell.place(),
                    cell.text
                )
            }
            _ => Ok('.'),
        }
    }
}
