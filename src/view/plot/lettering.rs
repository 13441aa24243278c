//! Sets text in the embedded font.
//!
//! plotters can draw text too, but it ignores each glyph's side bearing, which crowds letters
//! and misplaces Japanese punctuation.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont, point};
use plotters::style::RGBColor;

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(include_bytes!("../../../assets/font/NotoSansCJK-Subset.otf"))
        .expect("the embedded font is well formed")
});

/// How far the middle of a line of text lies above its baseline, as a share of its size.
const MIDDLE: f64 = 0.36;

/// How a piece of text looks. It is centred vertically on its place.
#[derive(Clone, Copy)]
pub struct Pen {
    pub size: f64,
    pub colour: RGBColor,
    /// The share of the text that lies before its place: 0 starts there, and 1 ends there.
    pub anchor: f64,
    /// Whether the text reads from bottom to top.
    pub upright: bool,
}

impl Pen {
    pub const fn new(size: f64, colour: RGBColor) -> Self {
        Self { size, colour, anchor: 0.0, upright: false }
    }

    pub fn centred(self) -> Self {
        Self { anchor: 0.5, ..self }
    }

    pub fn ending(self) -> Self {
        Self { anchor: 1.0, ..self }
    }

    pub fn upright(self) -> Self {
        Self { upright: true, ..self }
    }

    pub fn width(&self, text: &str) -> f64 {
        let font = self.font();
        text.chars().map(|c| f64::from(font.h_advance(font.glyph_id(c)))).sum()
    }

    pub fn widest<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> f64 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f64::max)
    }

    /// The text, cut short with an ellipsis if it is wider than `room`.
    pub fn fit(&self, text: &str, room: f64) -> String {
        if self.width(text) <= room + 0.5 {
            return text.to_owned();
        }
        let mut used = self.width("…");
        let fits = |c: &char| {
            used += self.width(c.encode_utf8(&mut [0; 4]));
            used <= room
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }

    /// Calls `dot` with each inked pixel's offset from the text's place, and how much ink it has.
    pub fn trace(&self, text: &str, mut dot: impl FnMut(i32, i32, f32)) {
        let font = self.font();
        let mut caret =
            point((-self.anchor * self.width(text)) as f32, (MIDDLE * self.size) as f32);
        for character in text.chars() {
            let mut glyph = font.scaled_glyph(if character.is_control() { ' ' } else { character });
            glyph.position = caret;
            caret.x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, ink| {
                let (along, down) = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                if self.upright { dot(down, -along, ink) } else { dot(along, down, ink) }
            });
        }
    }

    fn font(&self) -> PxScaleFont<&'static FontRef<'static>> {
        // ab_glyph scales by the height of a line, and `size` is that of an em.
        let ems_in_a_line = FONT.height_unscaled() / FONT.units_per_em().unwrap_or(1000.0);
        FONT.as_scaled(self.size as f32 * ems_in_a_line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_font_covers_the_scripts_that_plots_show() {
        for character in "Aé×µ−→∂σЖすモ翻訳。한글…".chars() {
            assert_ne!(FONT.glyph_id(character).0, 0, "{character}");
        }
    }
}
