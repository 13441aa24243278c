//! Decides what each column of a table is: the label, a number, a category or nothing of use.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::grid::{Grid, Row};
use super::number::{self, is_missing, is_number};
use crate::data::formats::{Part, ReadOptions};
use crate::data::{Column, Dataset, Split};

/// Headings that mark the label column, the surest first.
const LABEL_HEADINGS: &[&str] =
    &["label", "labels", "class", "target", "species", "outcome", "survived", "diagnosis"];
const ROW_NUMBER_HEADINGS: &[&str] = &["", "#", "id", "index", "unnamed: 0"];

/// A column of text with more values than this is not a category.
const MOST_CATEGORIES: usize = 32;

/// A cell, and where it is.
#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    grid: &'a Grid,
    line: u64,
    column: usize,
}

impl Cell<'_> {
    fn place(&self) -> String {
        format!(
            "{}, line {}, column `{}`",
            self.grid.path, self.line, self.grid.headings[self.column]
        )
    }

    fn number(&self, decimal: char) -> Result<f32> {
        let value = number::parse(self.text, decimal)
            .map(|value| value as f32)
            .filter(|value| value.is_finite());
        value.with_context(|| {
            format!("{}: `{}` is not a number that can be used", self.place(), self.text)
        })
    }
}

/// How a column's cells become numbers.
enum Coding {
    Number,
    /// The place of the cell in this list.
    Category(Vec<String>),
}

/// The tables of all parts, which have the same columns.
struct Tables(Vec<(Part, Grid)>);

pub fn to_dataset(mut grids: Vec<(Part, Grid)>, options: &ReadOptions) -> Result<Dataset> {
    let mut dataset = Dataset::default();
    let label = label_column(&grids[0].1, options.label.as_deref())?;
    align(&mut grids, label, &mut dataset.notes)?;
    let tables = Tables(grids);
    let headings = &tables.0[0].1.headings;
    dataset.notes.push(format!(
        "The labels are in column `{}`; the `label` option names another.",
        headings[label]
    ));
    let mut inputs = Vec::new();
    for column in (0..headings.len()).filter(|&column| column != label) {
        match tables.input_coding(column) {
            Ok(coding) => inputs.push((column, coding)),
            Err(reason) if headings[column].is_empty() && reason == EMPTY => {}
            Err(reason) => {
                dataset.notes.push(format!("Column `{}` is left out: {reason}.", headings[column]))
            }
        }
    }
    ensure!(
        !inputs.is_empty(),
        "{} has no column of numbers or categories beside its labels",
        tables.0[0].1.path
    );
    let numeric = inputs
        .iter()
        .filter(|(_, coding)| matches!(coding, Coding::Number))
        .map(|(column, _)| *column);
    let numeric: Vec<usize> = numeric.collect();
    let decimal = match options.decimal {
        Some(mark) => mark,
        None => tables.decimal_mark(&[&numeric[..], &[label]].concat())?,
    };
    let target = tables.label_coding(label, decimal)?;
    for (column, coding) in &inputs {
        match coding {
            Coding::Number => dataset.features.push(headings[*column].clone()),
            Coding::Category(values) => dataset
                .features
                .extend(values.iter().map(|value| format!("{}={value}", headings[*column]))),
        }
    }
    for (part, grid) in &tables.0 {
        let gap = |row: &Row| {
            numeric.iter().chain([&label]).copied().find(|&column| is_missing(&row.cells[column]))
        };
        let (complete, gappy): (Vec<&Row>, Vec<&Row>) =
            grid.rows.iter().partition(|row| gap(row).is_none());
        if let Some((first, column)) = gappy.first().and_then(|row| Some((row, gap(row)?))) {
            let place = cell(grid, first, column).place();
            ensure!(!complete.is_empty(), "every row lacks a value; the first gap is at {place}");
            dataset.notes.push(format!(
                "Rows that lack a value are left out: {}. The first gap is at {place}.",
                gappy.len()
            ));
        }
        let (mut values, mut targets) = (Vec::new(), Vec::new());
        for row in complete {
            for (column, coding) in &inputs {
                let cell = cell(grid, row, *column);
                match coding {
                    Coding::Number => values.push(cell.number(decimal)?),
                    Coding::Category(all) => {
                        values.extend(all.iter().map(|value| f32::from(value == cell.text)))
                    }
                }
            }
            let cell = cell(grid, row, label);
            targets.push(match &target {
                Coding::Number => cell.number(decimal)?,
                Coding::Category(classes) => {
                    let name = class_name(cell.text, decimal);
                    classes.iter().position(|class| *class == name).unwrap_or_default() as f32
                }
            });
        }
        let target_shape: &[usize] = if matches!(target, Coding::Number) { &[1] } else { &[] };
        let columns = vec![
            Column::floats(&[dataset.features.len()], values),
            Column::floats(target_shape, targets),
        ];
        *part.of(&mut dataset) = Split::new(columns)?;
        dataset.notes.extend(grid.notes.iter().cloned());
    }
    match target {
        Coding::Category(classes) => dataset.classes = classes,
        Coding::Number => dataset
            .notes
            .push("They are measurements and not classes, so train with the `mse` loss.".into()),
    }
    Ok(dataset)
}

fn cell<'a>(grid: &'a Grid, row: &'a Row, column: usize) -> Cell<'a> {
    Cell { text: &row.cells[column], grid, line: row.line, column }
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

/// `1.0` and `1` name one class.
fn class_name(cell: &str, decimal: char) -> String {
    number::parse(cell, decimal).map_or_else(|| cell.to_owned(), |value| value.to_string())
}

const EMPTY: &str = "it is empty";

impl Tables {
    /// The cells of a column that have a value.
    fn cells(&self, column: usize) -> impl Iterator<Item = Cell<'_>> {
        let cells = self
            .0
            .iter()
            .flat_map(move |(_, grid)| grid.rows.iter().map(move |row| cell(grid, row, column)));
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
            Ok(Coding::Category(values.into_iter().map(String::from).collect()))
        } else {
            Err("it is text, and not a choice among a few values")
        }
    }

    fn label_coding(&self, column: usize, decimal: char) -> Result<Coding> {
        let names: BTreeSet<String> =
            self.cells(column).map(|cell| class_name(cell.text, decimal)).collect();
        let mut names: Vec<String> = names.into_iter().collect();
        let many = names.len() > MOST_CATEGORIES && names.len() * 5 > self.cells(column).count();
        let has_fraction =
            names.iter().any(|name| name.parse::<f64>().is_ok_and(|value| value.fract() != 0.0));
        if self.is_numeric(column) && (many || has_fraction) {
            return Ok(Coding::Number);
        }
        let grid = &self.0[0].1;
        ensure!(
            !many || names.len() * 2 <= self.cells(column).count(),
            "in {}, nearly every row has its own `{}`, so that is not a class; name the label column with the `label` option",
            grid.path,
            grid.headings[column]
        );
        names.sort_by_key(|name| name.parse::<i64>().ok());
        Ok(Coding::Category(names))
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
                    "{}: `{}` could have a decimal mark or a thousands mark; set the `decimal` option to `.` or `,`",
                    cell.place(),
                    cell.text
                )
            }
            _ => Ok('.'),
        }
    }
}
