//! Printing, checking and formatting: the functions that have nothing to do with tensors.

mod replacements;
pub mod sorting;
mod walking;

use anyhow::{Result, ensure};

use crate::language::{Call, Library, Value};
use crate::report::words::grouped;
use crate::report::{Report, Table};

/// More digits than this say nothing about an `f64`.
const MAX_DIGITS: usize = 17;

pub fn register(library: &mut Library) {
    library.topic("Basics", "Printing, checking and formatting.");
    library.function(
        "print(values...)",
        "Prints values on one line, with a space between them.",
        "print(\"two and two make\", 2 + 2)",
        print,
    );
    library.function(
        "to_string(value)",
        "The text that `print` would show.",
        "to_string([1, 2]) + \"!\"",
        |call| call.interpreter.text(&call.values()[0]),
    );
    library.function(
        "assert(condition, message?)",
        "Stops with an error unless the condition is true.",
        "assert(1 + 1 == 2, \"arithmetic is broken\")",
        |call| {
            ensure!(call.get::<bool>(0)?, call.get_or(1, "the assertion failed".to_owned())?);
            Ok(())
        },
    );
    library.function(
        "table(headings, rows, title?)",
        "Shows a table. Each row is an array with one item for each heading.",
        "table([\"n\", \"square\"], [[2, 4], [3, 9]], \"Squares\")",
        table,
    );
    library.function(
        "range(end)",
        "The whole numbers from 0 up to but not including `end`: the same as `0..end`. `range(start, end, step)` works too, with or without the step.",
        "for i in range(3) { print(i) }",
        |call| Ok(Value::from(0..call.get::<i64>(0)?)),
    );
    register_formats(library);
    replacements::register(library);
    sorting::register(library);
    walking::register(library);
}

fn register_formats(library: &mut Library) {
    library.function(
        "fixed(number, digits?)",
        "A number as text, with so many digits after the point (2 unless given).",
        "fixed(2.0 / 3, 3)",
        |call| Ok(format!("{:.*}", digits(call, 2)?, call.get::<f64>(0)?)),
    );
    library.function(
        "percent(share, digits?)",
        "A share from 0 to 1 as a percentage, with so many digits after the point (1 unless given).",
        "percent(0.9781)",
        |call| Ok(format!("{:.*}%", digits(call, 1)?, 100.0 * call.get::<f64>(0)?)),
    );
    library.function(
        "scientific(number, digits?)",
        "A number as text with a power of ten, and so many digits after the point (1 unless given).",
        "scientific(0.000123)",
        |call| Ok(format!("{:.*e}", digits(call, 1)?, call.get::<f64>(0)?)),
    );
    library.function(
        "commas(number)",
        "A whole number as text, in groups of three digits.",
        "commas(1048576)",
        |call| Ok(grouped(call.get::<i64>(0)?)),
    );
}

fn print(call: &Call) -> Result<()> {
    let texts: Result<Vec<_>> =
        call.values().iter().map(|value| call.interpreter.text(value)).collect();
    call.show(Report::Text(texts?.join(" ")))
}

fn table(call: &Call) -> Result<()> {
    let headings: Vec<String> = call.get(0)?;
    ensure!(!headings.is_empty(), "a table needs at least one heading");
    let mut table = Table::new(call.get_or(2, String::new())?);
    for (index, row) in call.get::<Vec<Vec<Value>>>(1)?.iter().enumerate() {
        let (cells, columns) = (row.len(), headings.len());
        ensure!(
            cells == columns,
            "row {index} has {cells} items, but there are {columns} headings"
        );
        table.row(row.iter().map(|cell| call.interpreter.text(cell)).collect::<Result<Vec<_>>>()?);
    }
    for (column, heading) in headings.into_iter().enumerate() {
        let is_figure =
            |row: &Vec<String>| row[column].trim_start_matches('-').starts_with(char::is_numeric);
        table = if table.rows.iter().all(is_figure) {
            table.right(heading)
        } else {
            table.left(heading)
        };
    }
    call.show(Report::Table(table))
}

fn digits(call: &Call, default: usize) -> Result<usize> {
    let digits = call.get_or(1, default)?;
    ensure!(digits <= MAX_DIGITS, "a number has at most {MAX_DIGITS} digits to show, not {digits}");
    Ok(digits)
}
