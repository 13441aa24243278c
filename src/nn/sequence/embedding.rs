//! The layer that turns word ids into vectors.

use anyhow::{Result, ensure};

use crate::nn::{Init, Layer, Pass, Recipe};
use crate::tensor::Tensor;
use crate::tensor::sequence::RowUpdate;

#[derive(Clone)]
pub struct Embedding {
    /// `[words, features]`
    pub(super) weight: Tensor,
    update: RowUpdate,
}

impl Embedding {
    /// The vectors start random, with this standard deviation.
    pub fn new(words: usize, features: usize, deviation: f32, update: RowUpdate) -> Result<Self> {
        ensure!(words > 0 && features > 0, "embedding needs at least one word and one feature");
        Ok(Self { weight: Init::Normal(deviation).weight(&[words, features])?.param()?, update })
    }

    pub(super) fn look_up(&self, ids: &Tensor, lengths: Option<&Tensor>) -> Result<Tensor> {
        self.weight.embedding(ids, lengths, self.update)
    }
}

impl Layer for Embedding {
    fn recipe(&self) -> Recipe {
        let shape = self.weight.shape();
        let recipe = Recipe::new("embedding").with(shape[0]).with(shape[1]);
        if self.update == RowUpdate::Dense { recipe } else { recipe.with(self.update) }
    }

    /// A matrix of ids is a batch of sentences, whose trailing zeros are padding.
    fn forward(&self, ids: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        if ids.rank() != 2 {
            return self.look_up(ids, None);
        }
        self.look_up(ids, Some(pass.lengths.insert(ids.sentence_lengths()?)))
    }

    fn tensors(&self) -> Vec<(String, Tensor)> {
        vec![("weight".to_owned(), self.weight.clone())]
    }
}
