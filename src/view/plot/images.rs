//! A grid of small pictures with captions.

use anyhow::Result;

use super::canvas::{Canvas, HEADING, MARGIN, Point, Rect, TITLE};
use super::frame::TICK;
use super::palette;
use crate::report::{Images, Pixels, Tile};

const GAP: f64 = 8.0;
const CAPTION: f64 = 22.0;
/// The grid is scaled to about this size.
const ROOM: Point = (960.0, 900.0);
/// A picture of few pixels is not blown up much past this.
const SMALL_TILE: f64 = 200.0;
const LARGEST_TILE: Point = (900.0, 512.0);

struct Grid {
    columns: usize,
    rows: usize,
    /// Screen pixels for one pixel of a tile.
    zoom: f64,
    cell: Point,
}

fn extent(tile: &Tile) -> Point {
    let count = match &tile.pixels {
        Pixels::Grey(values) | Pixels::Heat(values) | Pixels::Signed(values) => values.len(),
        Pixels::Colour(values) => values.len(),
    };
    (tile.width as f64, (count / tile.width.max(1)) as f64)
}

fn grid(images: &Images) -> Grid {
    let columns = images.columns.clamp(1, images.tiles.len().max(1));
    let rows = images.tiles.len().div_ceil(columns).max(1);
    let extents = images.tiles.iter().map(extent);
    let (width, height) = extents.fold((1.0_f64, 1.0_f64), |a, b| (a.0.max(b.0), a.1.max(b.1)));
    let across = (ROOM.0 / columns as f64 - GAP).clamp(16.0, LARGEST_TILE.0) / width;
    let down = (ROOM.1 / rows as f64 - GAP).clamp(16.0, LARGEST_TILE.1) / height;
    // A whole number keeps every pixel the same size.
    let zoom = across.min(down).min((SMALL_TILE / width.min(height)).max(8.0));
    let zoom = if zoom >= 1.0 { zoom.floor() } else { zoom };
    let captions = TICK.widest(images.tiles.iter().map(|tile| &tile.caption));
    let below = if captions > 0.0 { CAPTION } else { 0.0 };
    let cell = (
        (width * zoom).max(captions.min(150.0)).ceil() + GAP,
        (height * zoom).ceil() + below + GAP,
    );
    Grid { columns, rows, zoom, cell }
}

pub fn size(images: &Images) -> Point {
    let Grid { columns, rows, cell, .. } = grid(images);
    let width = (columns as f64 * cell.0 - GAP).max(TITLE.width(&images.title).min(ROOM.0));
    (width + 2.0 * MARGIN, HEADING + rows as f64 * cell.1 - GAP + MARGIN)
}

pub fn draw(canvas: &Canvas, images: &Images) -> Result<()> {
    canvas.title(&images.title)?;
    let Grid { columns, zoom, cell, .. } = grid(images);
    for (index, tile) in images.tiles.iter().enumerate() {
        let (width, height) = extent(tile);
        let indent = ((cell.0 - GAP - width * zoom) / 2.0).floor();
        let left = MARGIN + (index % columns) as f64 * cell.0 + indent;
        let top = HEADING + (index / columns) as f64 * cell.1;
        let rect = Rect::at((left, top), (width * zoom, height * zoom));
        canvas.fill(rect.grown(1.0), palette::GRID)?;
        canvas.raster(rect, &palette::paint(&tile.pixels), tile.width)?;
        let caption = TICK.fit(&tile.caption, cell.0 - GAP);
        canvas.text(
            &caption,
            (rect.centre().0, rect.bottom + CAPTION / 2.0 + 2.0),
            TICK.centred(),
        )?;
    }
    Ok(())
}
