//! The record of a training run.

use serde::{Deserialize, Serialize};

use crate::nn::Score;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Empty unless the learner named it.
    pub name: String,
    /// The loss of every step.
    pub losses: Vec<f32>,
    pub epochs: Vec<Epoch>,
    pub steps_an_epoch: usize,
    /// Decides the order of the batches, and every random choice within a step.
    pub(super) key: u64,
    #[serde(skip)]
    pub device: String,
    /// Whether steps were replayed from a recording.
    #[serde(skip)]
    pub replayed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean over its examples, each scored while the model was still changing.
    pub loss: f32,
    /// Without the time that validation took.
    pub seconds: f64,
    pub validation: Option<Score>,
}

impl Run {
    pub(super) fn new(name: &str, steps_an_epoch: usize, key: u64) -> Self {
        Self { name: name.into(), steps_an_epoch, key, ..Self::default() }
    }

    pub fn seconds(&self) -> f64 {
        self.epochs.iter().map(|epoch| epoch.seconds).sum()
    }

    /// The epoch with the lowest validation loss, counted from 1.
    pub fn best_epoch(&self) -> Option<usize> {
        let scored = (1..)
            .zip(&self.epochs)
            .filter_map(|(number, epoch)| Some((number, epoch.validation?.loss)));
        scored
            .filter(|(_, loss)| !loss.is_nan())
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(number, _)| number)
    }
}
