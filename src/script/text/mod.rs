//! Text and sequence models at the prompt.

use super::Library;

pub fn register(_library: &mut Library) {}
