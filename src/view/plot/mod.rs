//! Draws figures as pictures.

use std::path::Path;

use anyhow::{Result, bail};
use image::RgbImage;

use crate::report::Figure;

/// Writes a figure to a file, and gives back the picture.
pub fn save(_figure: &Figure, path: &Path) -> Result<RgbImage> {
    bail!("cannot draw {} yet", path.display())
}

/// A small copy of a picture, in coloured half blocks.
pub fn preview(_picture: &RgbImage, _max_columns: usize) -> String {
    String::new()
}
