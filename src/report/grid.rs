//! Numbers laid out in their shape, alone or beside those that were expected.

use std::ops::Range;

/// The most rows and columns that are shown of a matrix, and the most elements of a vector.
pub const MOST_ROWS: usize = 8;
const MOST_COLUMNS: usize = 8;
const MOST_LISTED: usize = 16;
/// The widest that a line may be, so that it fits in a note on a screen of 80 columns.
const WIDTH: usize = 72;
const GAP: usize = 4;

/// An array of any shape. `cell` words the element at a position in row-major order.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    shape: &'a [usize],
    cell: &'a dyn Fn(usize) -> String,
    most_rows: usize,
}

/// `[2, 0]` for a position in row-major order.
pub fn index_at(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut indices = vec![0; shape.len()];
    for (index, &length) in indices.iter_mut().zip(shape).rev() {
        (*index, position) = (position % length.max(1), position / length.max(1));
    }
    indices
}

/// The axis that runs down a matrix. Axes of length one are passed over, so `[1, 48, 1, 8]` is one
/// matrix of 48 rows, and not 48 matrices.
fn row_axis(shape: &[usize]) -> Option<usize> {
    shape.split_last()?.1.iter().rposition(|&length| length != 1)
}

/// Part of a grid: a range along each axis.
struct Window(Vec<Range<usize>>);

impl Window {
    /// The part around `focus` with at most so many rows and columns. It has several matrices only
    /// if all of them fit.
    fn around(focus: usize, shape: &[usize], rows: usize, columns: usize) -> Self {
        let all_rows: usize = shape.iter().rev().skip(1).product();
        let ranges = index_at(focus, shape).into_iter().zip(shape).enumerate();
        let range = |(axis, (at, &length)): (usize, (usize, &usize))| {
            let most = match axis {
                _ if axis + 1 == shape.len() => columns,
                _ if Some(axis) == row_axis(shape) || all_rows <= rows => rows,
                _ => 1,
            };
            let start = at.saturating_sub(most / 2).min(length.saturating_sub(most));
            start..length.min(start + most)
        };
        Self(ranges.map(range).collect())
    }

    /// `[1, 0:8, :]`, or nothing if it is the whole.
    fn subscript(&self, shape: &[usize]) -> String {
        let word = |(range, &length): (&Range<usize>, &usize)| match range.len() {
            all if all == length => ":".to_owned(),
            1 => range.start.to_string(),
            _ => format!("{}:{}", range.start, range.end),
        };
        let words = Vec::from_iter(self.0.iter().zip(shape).map(word));
        match words.iter().all(|word| word == ":") {
            true => String::new(),
            false => format!("[{}]", words.join(", ")),
        }
    }

    /// The positions of each row's elements. An empty row parts two matrices.
    fn rows(&self, shape: &[usize]) -> Vec<Vec<usize>> {
        let mut positions = vec![0];
        for (range, length) in self.0.iter().zip(shape) {
            let inside = |outer: usize| range.clone().map(move |at| outer * length + at);
            positions = positions.into_iter().flat_map(inside).collect();
        }
        let length = |range: Option<&Range<usize>>| range.map_or(1, |it| it.len().max(1));
        let (width, height) =
            (length(self.0.last()), length(row_axis(shape).map(|axis| &self.0[axis])));
        let rows = Vec::from_iter(positions.chunks(width).map(<[usize]>::to_vec));
        Vec::from_iter(rows.chunks(height)).join(&Vec::new())
    }
}

/// Lines whose columns are lined up on the right.
fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(at, cell)| format!("{cell:>0$}", width(at)));
        Vec::from_iter(cells).join(" ")
    };
    rows.iter().map(line).collect()
}

/// The first of `draw(most)`, `draw(most - 1)`, ... whose lines fit.
fn fitting(most: usize, draw: impl Fn(usize) -> Vec<String>) -> String {
    let fits = |lines: &Vec<String>| lines.iter().all(|line| line.chars().count() <= WIDTH);
    let lines = (2..=most).rev().map(&draw).find(fits).unwrap_or_else(|| draw(1));
    Vec::from_iter(lines.iter().map(|line| line.trim_end())).join("\n")
}

impl<'a> Grid<'a> {
    pub fn new(shape: &'a [usize], cell: &'a dyn Fn(usize) -> String) -> Self {
        Self { shape, cell, most_rows: MOST_ROWS }
    }

    /// The same, with no more than this many of its rows shown.
    pub fn within(self, most_rows: usize) -> Self {
        Self { most_rows, ..self }
    }

    /// Whether it can be shown whole.
    pub fn is_small(&self) -> bool {
        let most = if self.shape.len() < 2 { MOST_LISTED } else { MOST_COLUMNS };
        Window::around(0, self.shape, self.most_rows, most).subscript(self.shape).is_empty()
    }

    /// Each cell has room on both sides for the brackets that mark it.
    fn cells(&self, window: &Window, is_marked: &dyn Fn(usize) -> bool) -> Vec<Vec<String>> {
        let cell = |at: usize| match is_marked(at) {
            true => format!("[{}]", (self.cell)(at)),
            false => format!(" {} ", (self.cell)(at)),
        };
        window.rows(self.shape).into_iter().map(|row| row.into_iter().map(cell).collect()).collect()
    }

    /// `name = ...`, with the part around the position `focus` if it is large.
    pub fn named(&self, name: &str, focus: usize) -> String {
        let most = if self.shape.len() < 2 { MOST_LISTED } else { MOST_COLUMNS };
        fitting(most, |columns| {
            let window = Window::around(focus, self.shape, self.most_rows, columns);
            let (part, cells) = (window.subscript(self.shape), self.cells(&window, &|_| false));
            let list = || Vec::from_iter(cells.iter().flatten().map(|it| it.trim())).join(", ");
            match self.shape.len() {
                0 => vec![format!("{name} = {}", list())],
                1 => vec![format!("{name}{part} = [{}]", list())],
                _ => [vec![format!("{name}{part} =")], aligned(&cells)].concat(),
            }
        })
    }

    /// This grid, under `heading`, beside the `expected` cells. It shows the part
    /// around the position `focus`, with brackets around the elements that are wrong.
    pub fn beside(
        &self,
        heading: &str,
        expected: &dyn Fn(usize) -> String,
        focus: usize,
        is_wrong: &dyn Fn(usize) -> bool,
    ) -> String {
        let (is_vector, expected) = (self.shape.len() < 2, Grid::new(self.shape, expected));
        fitting(if is_vector { MOST_LISTED } else { MOST_COLUMNS }, |columns| {
            let window = Window::around(focus, self.shape, self.most_rows, columns);
            let part = window.subscript(self.shape);
            let headings = [heading, "expected"].map(|heading| format!("{heading}{part}"));
            let sides = [self.cells(&window, is_wrong), expected.cells(&window, &|_| false)];
            let (left, right) = match is_vector {
                true => (headings.to_vec(), aligned(&sides.concat())),
                false => {
                    let column = |at: usize| [vec![headings[at].clone()], aligned(&sides[at])];
                    (column(0).concat(), column(1).concat())
                }
            };
            let width = left.iter().map(|line| line.chars().count()).max().unwrap_or(0) + GAP;
            left.iter().zip(right).map(|(left, right)| format!("{left:width$}{right}")).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers from 0, beside the same with a -1 at `wrong`.
    fn compared(shape: &[usize], wrong: usize) -> String {
        let got = |at: usize| if at == wrong { "-1".to_owned() } else { at.to_string() };
        let expected = |at: usize| at.to_string();
        Grid::new(shape, &got).beside("yours", &expected, wrong, &|at| at == wrong)
    }

    #[test]
    fn matrices_lie_side_by_side_and_vectors_one_above_the_other() {
        let matrices =
            "yours           expected\n 0    1   2      0   1   2\n 3  [-1]  5      3   4   5";
        assert_eq!(compared(&[2, 3], 4), matrices);
        assert_eq!(compared(&[3], 1), "yours        0  [-1]  2\nexpected     0    1   2");
    }

    #[test]
    fn of_a_large_array_the_part_around_the_difference_is_shown() {
        for (shape, wrong, heading) in [
            (&[1000][..], 999, "yours[99"),
            (&[50, 40], 20 * 40 + 39, "yours[16:24, 3"),
            (&[3, 5, 2], 29, "yours[2, :, :]"),
        ] {
            let shown = compared(shape, wrong);
            assert!(shown.starts_with(heading) && shown.contains("[-1]"), "{shown}");
            assert!(shown.lines().all(|line| line.len() <= WIDTH), "{shown}");
        }
    }

    #[test]
    fn an_input_is_named_in_its_shape() {
        let named = |shape| Grid::new(shape, &|at| at.to_string()).named("a", 0);
        assert_eq!([named(&[]), named(&[0]), named(&[2])], ["a = 0", "a = []", "a = [0, 1]"]);
        assert_eq!(named(&[2, 2, 1]), "a =\n 0\n 1\n\n 2\n 3");
    }

    #[test]
    fn an_axis_of_length_one_parts_no_rows() {
        let named = |shape, at| Grid::new(shape, &|at| at.to_string()).within(2).named("a", at);
        assert_eq!(named(&[1, 2, 1, 2], 0), "a =\n 0   1\n 2   3");
        assert_eq!(named(&[1, 48, 1, 2], 4), "a[:, 1:3, :, :] =\n 2   3\n 4   5");
    }
}
