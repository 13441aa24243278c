//! A drawing surface over plotters, measured in the pixels of the finished picture.

use anyhow::Result;
use image::RgbImage;
use plotters::coord::Shift;
use plotters::element::{BitMapElement, Circle, Drawable, PointCollection, Polygon, Rectangle};
use plotters::prelude::{BitMapBackend, Color, DrawingArea, IntoDrawingArea, RGBColor};

use super::lettering::Pen;
use super::palette::{INK, PAPER};

/// plotters does not smooth edges, so everything is drawn this many times larger and then shrunk.
const ZOOM: usize = 2;

pub const MARGIN: f64 = 20.0;
/// The room at the top of a figure, for its title.
pub const HEADING: f64 = 54.0;
pub const TITLE: Pen = Pen::new(19.0, INK);

pub type Point = (f64, f64);

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn at((left, top): Point, (width, height): Point) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> Point {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub fn grown(&self, by: f64) -> Self {
        Self::at(
            (self.left - by, self.top - by),
            (self.width() + 2.0 * by, self.height() + 2.0 * by),
        )
    }
}

pub struct Canvas<'a> {
    area: DrawingArea<BitMapBackend<'a>, Shift>,
}

/// Makes a picture of this size by drawing on a blank canvas.
pub fn picture(size: Point, draw: impl FnOnce(&Canvas) -> Result<()>) -> Result<RgbImage> {
    let (width, height) = (size.0.ceil() as usize, size.1.ceil() as usize);
    let mut large = vec![PAPER.0; width * height * ZOOM * ZOOM * 3];
    let large_size = ((width * ZOOM) as u32, (height * ZOOM) as u32);
    draw(&Canvas { area: BitMapBackend::with_buffer(&mut large, large_size).into_drawing_area() })?;

    let mut small = RgbImage::new(width as u32, height as u32);
    let line = width * ZOOM * 3;
    for (row, pair) in small.chunks_exact_mut(width * 3).zip(large.chunks_exact(line * ZOOM)) {
        for (byte, value) in row.iter_mut().enumerate() {
            let at = byte / 3 * ZOOM * 3 + byte % 3;
            let upper = pair[at] as u16 + pair[at + 3] as u16;
            let lower = pair[line + at] as u16 + pair[line + at + 3] as u16;
            *value = ((upper + lower + 2) / 4) as u8;
        }
    }
    Ok(small)
}

fn zoom((x, y): Point) -> (i32, i32) {
    ((x * ZOOM as f64).round() as i32, (y * ZOOM as f64).round() as i32)
}

impl<'a> Canvas<'a> {
    /// The whole canvas.
    pub fn bounds(&self) -> Rect {
        let (width, height) = self.area.dim_in_pixel();
        Rect::at((0.0, 0.0), (f64::from(width) / ZOOM as f64, f64::from(height) / ZOOM as f64))
    }

    /// A part of this canvas, measured from its own corner.
    pub fn part(&self, rect: Rect) -> Self {
        let size = zoom((rect.width(), rect.height()));
        Self { area: self.area.clone().shrink(zoom((rect.left, rect.top)), size) }
    }

    pub fn title(&self, title: &str) -> Result<()> {
        let room = self.bounds().width() - 2.0 * MARGIN;
        let size = (TITLE.size * room / TITLE.width(title)).clamp(13.0, TITLE.size);
        let pen = Pen { size, ..TITLE };
        self.text(&pen.fit(title, room), (MARGIN, HEADING / 2.0), pen)
    }

    pub fn text(&self, text: &str, place: Point, pen: Pen) -> Result<()> {
        let ((x, y), (width, height)) = (zoom(place), self.area.dim_in_pixel());
        let mut outcome = Ok(());
        Pen { size: pen.size * ZOOM as f64, ..pen }.trace(text, |right, down, ink| {
            let (x, y) = (x + right, y + down);
            let inside = (0..width as i32).contains(&x) && (0..height as i32).contains(&y);
            if inside && ink > 0.0 && outcome.is_ok() {
                outcome = self.area.draw_pixel((x, y), &pen.colour.mix(ink.min(1.0).into()));
            }
        });
        Ok(outcome?)
    }

    pub fn fill(&self, rect: Rect, colour: RGBColor) -> Result<()> {
        let (near, far) = (zoom((rect.left, rect.top)), zoom((rect.right, rect.bottom)));
        let far = (far.0.max(near.0 + 1), far.1.max(near.1 + 1));
        self.draw(&Rectangle::new([near, far], colour.filled()))
    }

    pub fn rounded(&self, rect: Rect, radius: f64, colour: RGBColor) -> Result<()> {
        let core = rect.grown(-radius);
        let centres = [
            (core.right, core.bottom),
            (core.left, core.bottom),
            (core.left, core.top),
            (core.right, core.top),
        ];
        let mut outline = Vec::new();
        for (quarter, (x, y)) in centres.into_iter().enumerate() {
            for degrees in (0..=90).step_by(15) {
                let (sin, cos) = ((quarter * 90 + degrees) as f64).to_radians().sin_cos();
                outline.push((x + radius * cos, y + radius * sin));
            }
        }
        self.polygon(&outline, colour)
    }

    pub fn polygon(&self, corners: &[Point], colour: RGBColor) -> Result<()> {
        let corners: Vec<_> = corners.iter().copied().map(zoom).collect();
        self.draw(&Polygon::new(corners, colour.filled()))
    }

    pub fn disc(&self, centre: Point, radius: f64, colour: RGBColor) -> Result<()> {
        self.draw(&Circle::new(zoom(centre), zoom((radius, 0.0)).0, colour.filled()))
    }

    /// A line through the points: every pixel near enough to one of its pieces. plotters' own
    /// thick lines round their corners to pixels, which makes them lumpy.
    pub fn line(&self, points: &[Point], width: f64, colour: RGBColor) -> Result<()> {
        let reach = width / 2.0 * ZOOM as f64;
        let fine = |(x, y): Point| (x * ZOOM as f64, y * ZOOM as f64);
        for &[from, to] in points.array_windows() {
            let ((x0, y0), (x1, y1)) = (fine(from), fine(to));
            let (dx, dy) = (x1 - x0, y1 - y0);
            let is_near = |x: f64, y: f64| {
                let along = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy).max(1e-9);
                let along = along.clamp(0.0, 1.0);
                (x - x0 - along * dx).powi(2) + (y - y0 - along * dy).powi(2) <= reach * reach
            };
            for y in (y0.min(y1) - reach) as i32..=(y0.max(y1) + reach) as i32 {
                // Only the stretch of the piece within reach of this row can touch it.
                let x_at = |y: f64| x0 + dx * ((y - y0) / dy).clamp(0.0, 1.0);
                let (a, b) = if dy == 0.0 {
                    (x0, x1)
                } else {
                    (x_at(f64::from(y) - reach), x_at(f64::from(y) + reach))
                };
                for x in (a.min(b) - reach) as i32..=(a.max(b) + reach) as i32 {
                    if is_near(x.into(), y.into()) {
                        self.area.draw_pixel((x, y), &colour)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Stretches a grid of colours, given row by row from the top, over a rectangle.
    pub fn raster(&self, rect: Rect, colours: &[RGBColor], columns: usize) -> Result<()> {
        let (width, height) = zoom((rect.width(), rect.height()));
        let (width, height) = (width.max(1) as usize, height.max(1) as usize);
        let Some(rows) = colours.len().checked_div(columns).filter(|&rows| rows > 0) else {
            return Ok(());
        };
        let mut bytes = Vec::with_capacity(width * height * 3);
        for y in 0..height {
            let row = y * rows / height;
            if y > 0 && row == (y - 1) * rows / height {
                bytes.extend_from_within(bytes.len() - width * 3..);
                continue;
            }
            for x in 0..width {
                let RGBColor(red, green, blue) = colours[row * columns + x * columns / width];
                bytes.extend_from_slice(&[red, green, blue]);
            }
        }
        let (corner, size) = (zoom((rect.left, rect.top)), (width as u32, height as u32));
        let element: Option<BitMapElement<_>> =
            BitMapElement::with_owned_buffer(corner, size, bytes);
        element.map_or(Ok(()), |element| self.draw(&element))
    }

    fn draw<E>(&self, element: &E) -> Result<()>
    where
        E: Drawable<BitMapBackend<'a>>,
        for<'e> &'e E: PointCollection<'e, (i32, i32)>,
    {
        Ok(self.area.draw(element)?)
    }
}
