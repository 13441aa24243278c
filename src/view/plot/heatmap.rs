//! A matrix in colour, with named rows and columns and a colour bar.

use anyhow::Result;
use plotters::style::RGBColor;

use super::canvas::{Canvas, HEADING, MARGIN, Point, Rect, TITLE};
use super::frame::{LABEL, TICK, thinned};
use super::lettering::Pen;
use super::palette;
use super::scale::number;
use crate::report::{Axis, Heatmap};

const LONGEST_NAME: f64 = 150.0;
const COLOUR_BAR: f64 = 90.0;

/// Maps values to colours: shades of blue, or two hues when some values are negative.
pub struct Shading {
    low: f64,
    high: f64,
}

impl Shading {
    pub fn new(map: &Heatmap) -> Self {
        let values = || map.rows.iter().flatten().copied().filter(|value| value.is_finite());
        let largest = values().map(f64::abs).fold(0.0, f64::max);
        let high = if largest > 0.0 { largest } else { 1.0 };
        Self { low: if values().any(|value| value < 0.0) { -high } else { 0.0 }, high }
    }

    pub fn colour(&self, value: f64) -> RGBColor {
        if self.low < 0.0 {
            palette::signed(value / self.high)
        } else {
            palette::blues(value / self.high)
        }
    }

    /// The colour of each cell, row by row, and the number of columns.
    pub fn cells(&self, map: &Heatmap) -> (Vec<RGBColor>, usize) {
        let columns = column_count(map);
        let cell =
            |row: &[f64], column| row.get(column).map_or(palette::PAPER, |&v| self.colour(v));
        let cells = map.rows.iter().flat_map(|row| (0..columns).map(|column| cell(row, column)));
        (cells.collect(), columns)
    }
}

struct Layout {
    area: Rect,
    cell: Point,
    columns: Vec<(usize, String)>,
    rows: Vec<(usize, String)>,
    upright: bool,
    /// Where the columns' names end.
    foot: f64,
}

fn column_count(map: &Heatmap) -> usize {
    map.rows.iter().map(Vec::len).max().unwrap_or(0)
}

fn names(axis: &Axis, count: usize) -> Vec<(usize, String)> {
    let name = |at: usize| {
        axis.categories.get(at).map_or(at.to_string(), |name| TICK.fit(name, LONGEST_NAME))
    };
    (0..count).map(|at| (at, name(at))).collect()
}

fn layout(map: &Heatmap) -> Layout {
    let (columns, rows) = (names(&map.x, column_count(map)), names(&map.y, map.rows.len()));
    let (across, down) = (columns.len().max(1) as f64, rows.len().max(1) as f64);
    let side = (540.0 / across.max(down)).min(84.0);
    let cell = (side.max(120.0 / across), side.max(120.0 / down));
    let left = (MARGIN + 36.0 + TICK.widest(rows.iter().map(|(_, name)| name))).round();
    let area = Rect::at((left, HEADING), (cell.0 * across, cell.1 * down));
    let widest = TICK.widest(columns.iter().map(|(_, name)| name));
    let upright = widest + 4.0 > cell.0;
    let foot = area.bottom + 8.0 + if upright { widest } else { TICK.size };
    Layout { area, cell, columns, rows, upright, foot }
}

pub fn size(map: &Heatmap) -> Point {
    let Layout { area, foot, .. } = layout(map);
    let title = TITLE.width(&map.title).min(900.0) + 2.0 * MARGIN;
    ((area.right + COLOUR_BAR + MARGIN).max(title), foot + 28.0 + MARGIN)
}

pub fn draw(canvas: &Canvas, map: &Heatmap) -> Result<()> {
    let Layout { area, cell, columns, rows, upright, foot } = layout(map);
    let x = |column: usize| area.left + (column as f64 + 0.5) * cell.0;
    let y = |row: usize| area.top + (row as f64 + 0.5) * cell.1;
    let shading = Shading::new(map);
    let (colours, width) = shading.cells(map);
    canvas.title(&map.title)?;
    canvas.fill(area.grown(1.0), palette::RULE)?;
    canvas.raster(area, &colours, width)?;

    for (column, name) in thinned(&columns, area.width()) {
        let (pen, drop) =
            if upright { (TICK.upright().ending(), 8.0) } else { (TICK.centred(), 15.0) };
        canvas.text(name, (x(*column), area.bottom + drop), pen)?;
    }
    for (row, name) in thinned(&rows, area.height()) {
        canvas.text(name, (area.left - 8.0, y(*row)), TICK.ending())?;
    }
    canvas.text(&map.x.label, (area.centre().0, foot + 20.0), LABEL.centred())?;
    canvas.text(&map.y.label, (MARGIN + 7.0, area.centre().1), LABEL.centred().upright())?;

    if map.show_values && cell.0.min(cell.1) >= 22.0 {
        for (row, values) in map.rows.iter().enumerate() {
            for (column, &value) in values.iter().enumerate() {
                let ink = if value == 0.0 {
                    palette::RULE
                } else {
                    palette::ink_on(shading.colour(value))
                };
                let (label, pen) = (number(value, 2), Pen::new(14.0, ink).centred());
                let size = pen.size * ((cell.0 - 4.0) / pen.width(&label)).min(1.0);
                canvas.text(&label, (x(column), y(row)), Pen { size, ..pen })?;
            }
        }
    }
    draw_colour_bar(canvas, area, &shading)
}

fn draw_colour_bar(canvas: &Canvas, area: Rect, shading: &Shading) -> Result<()> {
    let bar = Rect::at((area.right + 18.0, area.top), (14.0, area.height()));
    let value = |share: f64| shading.high * (1.0 - share) + shading.low * share;
    let colours: Vec<_> =
        (0..=100).map(|step| shading.colour(value(f64::from(step) / 100.0))).collect();
    canvas.fill(bar.grown(1.0), palette::RULE)?;
    canvas.raster(bar, &colours, 1)?;
    for share in [0.0, 0.5, 1.0] {
        canvas.text(
            &number(value(share), 3),
            (bar.right + 7.0, bar.top + share * bar.height()),
            TICK,
        )?;
    }
    Ok(())
}
