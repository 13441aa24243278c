//! What surrounds the data of a chart: title, legend, grid, ticks and axis labels.

use anyhow::Result;
use plotters::style::RGBColor;

use super::canvas::{Canvas, HEADING, MARGIN, Point, Rect};
use super::lettering::Pen;
use super::palette::{FAINT_INK, GRID, INK, PAPER, RULE};
use super::scale::Scale;
use crate::report::Mark;

pub const TICK: Pen = Pen::new(13.0, FAINT_INK);
pub const LABEL: Pen = Pen::new(14.5, INK);
const LEGEND: Pen = Pen::new(13.5, INK);
const LEGEND_ROW: f64 = 22.0;
const MOST_LEGEND_ROWS: usize = 4;
const LONGEST_NAME: f64 = 260.0;
pub const LINE_WIDTH: f64 = 2.2;

/// One entry of a legend.
pub struct Key<'a> {
    pub name: &'a str,
    pub mark: Mark,
    pub number: usize,
    pub colour: RGBColor,
}

/// A scale, and the words that say what it measures.
pub type Labelled<'a> = (Scale, &'a str);

pub struct Frame {
    /// Where the data goes.
    pub area: Rect,
    pub x: Scale,
    pub y: Scale,
    x_ticks: Vec<(f64, String)>,
    y_ticks: Vec<(f64, String)>,
}

impl Frame {
    /// Draws everything that lies outside the data's area.
    pub fn new(
        canvas: &Canvas,
        title: &str,
        keys: &[Key],
        x: Labelled,
        y: Labelled,
    ) -> Result<Self> {
        let ((x, x_label), (y, y_label), bounds) = (x, y, canvas.bounds());
        canvas.title(title)?;
        let top = draw_legend(canvas, keys)?;
        let y_ticks = y.ticks(8);
        let y_room = TICK.widest(y_ticks.iter().map(|(_, label)| label)).min(LONGEST_NAME);
        let left = MARGIN + y_room + if y_label.is_empty() { 10.0 } else { 36.0 };
        let right = bounds.right - MARGIN - 8.0;

        let x_ticks = x.ticks(((right - left) / 70.0) as usize);
        let x_room = TICK.widest(x_ticks.iter().map(|(_, label)| label));
        let upright = x_room + 6.0 > (right - left) / x_ticks.len().max(1) as f64;
        let x_depth = if upright { x_room.min(130.0) } else { TICK.size };
        let bottom = bounds.bottom - MARGIN - x_depth - if x_label.is_empty() { 8.0 } else { 34.0 };

        let area = Rect { left, top, right, bottom };
        let frame = Self { area, x, y, x_ticks, y_ticks };
        for (share, label) in thinned(&frame.x_ticks, area.width()) {
            let (x, _) = frame.place((*share, 0.0));
            if upright {
                canvas.text(
                    &TICK.fit(label, x_depth),
                    (x, bottom + 8.0),
                    TICK.upright().ending(),
                )?;
            } else {
                canvas.text(label, (x, bottom + 15.0), TICK.centred())?;
            }
        }
        for (share, label) in thinned(&frame.y_ticks, area.height()) {
            let (_, y) = frame.place((0.0, *share));
            canvas.text(&TICK.fit(label, y_room), (left - 8.0, y), TICK.ending())?;
        }
        let (middle_x, middle_y) = area.centre();
        canvas.text(x_label, (middle_x, bounds.bottom - MARGIN - 6.0), LABEL.centred())?;
        canvas.text(y_label, (MARGIN + 7.0, middle_y), LABEL.centred().upright())?;
        Ok(frame)
    }

    pub fn draw_grid(&self, canvas: &Canvas) -> Result<()> {
        let Rect { left, top, .. } = self.area;
        for (share, _) in self.x_ticks.iter().filter(|_| !self.x.has_categories()) {
            let (x, _) = self.place((*share, 0.0));
            canvas.fill(Rect::at((x.round(), top), (1.0, self.area.height())), GRID)?;
        }
        for (share, _) in self.y_ticks.iter().filter(|_| !self.y.has_categories()) {
            let (_, y) = self.place((0.0, *share));
            canvas.fill(Rect::at((left, y.round()), (self.area.width(), 1.0)), GRID)?;
        }
        Ok(())
    }

    pub fn draw_axes(&self, canvas: &Canvas) -> Result<()> {
        let (left, bottom) = (self.area.left.round(), self.area.bottom.round());
        canvas.fill(Rect::at((left, self.area.top), (1.0, self.area.height())), RULE)?;
        canvas.fill(Rect::at((left, bottom), (self.area.width(), 1.0)), RULE)
    }

    /// The point that lies at these shares of the two axes.
    pub fn place(&self, (x, y): Point) -> Point {
        (self.area.left + x * self.area.width(), self.area.bottom - y * self.area.height())
    }
}

/// As many of the ticks as have room for their labels.
pub fn thinned<T>(ticks: &[T], length: f64) -> impl Iterator<Item = &T> {
    ticks.iter().step_by(((ticks.len() as f64 * TICK.size / length).ceil() as usize).max(1))
}

/// Lays the legend out in rows under the title, where it hides no data. Returns where it ends.
fn draw_legend(canvas: &Canvas, keys: &[Key]) -> Result<f64> {
    let (mut x, mut rows) = (f64::INFINITY, 0);
    for key in keys.iter().filter(|key| !key.name.is_empty()) {
        let name = LEGEND.fit(key.name, LONGEST_NAME);
        let swatch = if matches!(key.mark, Mark::Line | Mark::Dashed) { 24.0 } else { 12.0 };
        let width = swatch + 6.0 + LEGEND.width(&name);
        if x + width > canvas.bounds().right - MARGIN {
            if rows == MOST_LEGEND_ROWS {
                break;
            }
            (x, rows) = (MARGIN, rows + 1);
        }
        let y = HEADING + (rows - 1) as f64 * LEGEND_ROW + 2.0;
        let stroke = |from, to| canvas.line(&[(x + from, y), (x + to, y)], LINE_WIDTH, key.colour);
        match key.mark {
            Mark::Line => stroke(0.0, swatch)?,
            Mark::Dashed => stroke(0.0, 9.0).and(stroke(15.0, swatch))?,
            Mark::Points => draw_marker(canvas, (x + 6.0, y), 4.5, key)?,
            Mark::Bars => canvas.fill(Rect::at((x, y - 6.0), (12.0, 12.0)), key.colour)?,
        }
        canvas.text(&name, (x + swatch + 6.0, y), LEGEND)?;
        x += width + 20.0;
    }
    Ok(HEADING + rows as f64 * LEGEND_ROW)
}

/// Series differ in shape as well as colour. Large markers get a white rim to part them.
pub fn draw_marker(canvas: &Canvas, (x, y): Point, radius: f64, key: &Key) -> Result<()> {
    let shape = |r: f64, colour| match key.number % 4 {
        0 => canvas.disc((x, y), r, colour),
        1 => canvas.fill(Rect::at((x, y), (0.0, 0.0)).grown(r * 0.9), colour),
        2 => {
            let (half, base) = (r * 1.2, y + r * 0.8);
            canvas.polygon(&[(x, y - r * 1.3), (x + half, base), (x - half, base)], colour)
        }
        _ => {
            let r = r * 1.2;
            canvas.polygon(&[(x, y - r), (x + r, y), (x, y + r), (x - r, y)], colour)
        }
    };
    if radius >= 4.0 {
        shape(radius + 1.2, PAPER)?;
    }
    shape(radius, key.colour)
}
