//! Layers for sequences.

use anyhow::Result;

use super::{Model, Recipe};

/// Makes the layer that a saved recipe describes, if it is one of these.
pub fn rebuild(_recipe: &Recipe, _parts: &[Model]) -> Result<Option<Model>> {
    Ok(None)
}
