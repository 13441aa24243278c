//! Layers for sentences, and the translator.
//!
//! An [`Embedding`] with [`Padding`] measures the sentences that it is given and leaves their
//! lengths in the [`Pass`](super::Pass), where the layers after it find them.

mod conv;
mod embedding;
mod layers;
mod recurrent;
mod search;
#[cfg(test)]
mod tests;
mod translation;
mod translator;

use anyhow::Result;

pub use conv::{Conv1d, Conv1dOptions};
pub use embedding::{Embedding, EmbeddingOptions, Padding};
pub use layers::{Highway, MaxOverTime};
pub use recurrent::{Reading, Recurrent};
pub use translation::Translation;
pub use translator::{Design, Translator};

use super::{Model, Recipe};
use crate::data::text::Vocabulary;
use crate::tensor::sequence::Cell;

/// Makes the layer that a saved recipe describes, if it is one of these.
pub fn rebuild(recipe: &Recipe, _parts: &[Model]) -> Result<Option<Model>> {
    let size = |index| recipe.setting::<usize>(index);
    let recurrent = |cell| {
        let reading = recipe.setting::<Option<Reading>>(2)?.unwrap_or_default();
        Recurrent::new(cell, size(0)?, size(1)?, reading)
    };
    let vocabulary = |index| Vocabulary::new(recipe.setting::<Vec<String>>(index)?.into());
    Ok(Some(match recipe.kind.as_str() {
        "embedding" => {
            let EmbeddingOptions { sparse, padding_idx } = recipe.setting(2)?;
            let table = Embedding::new(size(0)?, size(1)?, 1.0, sparse.unwrap_or_default())?;
            Model::new(table.padded(padding_idx)?)
        }
        "rnn" => Model::new(recurrent(Cell::Rnn)?),
        "lstm" => Model::new(recurrent(Cell::Lstm)?),
        "gru" => Model::new(recurrent(Cell::Gru)?),
        "conv1d" => {
            let options = recipe.setting::<Option<_>>(3)?.unwrap_or_default();
            let widths: Vec<_> = recipe.setting(2)?;
            Model::new(Conv1d::with_options(size(0)?, size(1)?, &widths, options)?)
        }
        "max_over_time" => Model::new(MaxOverTime),
        "highway" => Model::new(Highway::new(size(0)?)?),
        "translator" => {
            Model::new(Translator::new(recipe.setting(0)?, vocabulary(1)?, vocabulary(2)?)?)
        }
        _ => return Ok(None),
    }))
}
