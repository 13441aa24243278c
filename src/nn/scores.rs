//! A model's scores: its output from before any final sigmoid or softmax.
//!
//! The classifying losses apply those themselves, and must not apply them to probabilities again.

use anyhow::Result;

use super::layers::{Plain, Sequential};
use super::{Model, Output, Pass};
use crate::tensor::Tensor;

pub struct Scorer {
    /// The model less its last layer, if that is `squash`.
    body: Model,
    squash: Option<Model>,
}

pub struct Scores {
    pub scores: Tensor,
    rest: Rest,
}

/// What lies between the scores and the model's output.
enum Rest {
    Nothing,
    /// This layer, which has not been applied.
    Layer(Model),
    /// The end of a function, which gave this.
    Done(Tensor),
}

impl Scorer {
    pub fn new(model: &Model) -> Self {
        let squashes =
            |layer: &Model| matches!(layer.as_layer(), Some(Plain::Sigmoid | Plain::Softmax(-1)));
        match model.as_layer::<Sequential>().and_then(|layers| layers.0.split_last()) {
            Some((last, rest)) if squashes(last) => {
                Self { body: Model::new(Sequential(rest.to_vec())), squash: Some(last.clone()) }
            }
            _ => Self { body: model.clone(), squash: None },
        }
    }

    pub fn score(&self, x: &Tensor, pass: &mut Pass) -> Result<Scores> {
        let y = self.run(x, pass)?.one()?;
        self.scores_in(y, pass)
    }

    /// The first half of [`Self::score`].
    pub fn run(&self, x: &Tensor, pass: &mut Pass) -> Result<Output> {
        match self.squash {
            Some(_) => self.body.forward(x, pass).map(Output::One),
            None => self.body.output(x, pass),
        }
    }

    /// The second half, on what the first gave.
    pub fn scores_in(&self, y: Tensor, pass: &mut Pass) -> Result<Scores> {
        let is_end = |[_, squashed]: &[Tensor; 2]| {
            let is_whole = squashed.numel() == y.numel() && y.is_contiguous();
            is_whole && squashed.is_contiguous() && squashed.shares_memory_with(&y)
        };
        Ok(match (&self.squash, pass.take_squash().filter(is_end)) {
            (Some(layer), _) => Scores { scores: y, rest: Rest::Layer(layer.clone()) },
            (_, Some([scores, _])) => {
                Scores { scores: scores.reshape(y.shape())?, rest: Rest::Done(y) }
            }
            _ => Scores { scores: y, rest: Rest::Nothing },
        })
    }
}

impl Scores {
    pub fn is_squashed(&self) -> bool {
        !matches!(self.rest, Rest::Nothing)
    }

    /// What the whole model gives.
    pub fn output(&self, pass: &mut Pass) -> Result<Tensor> {
        match &self.rest {
            Rest::Nothing => Ok(self.scores.clone()),
            Rest::Layer(layer) => layer.forward(&self.scores, pass),
            Rest::Done(output) => Ok(output.clone()),
        }
    }

    /// Whether they are probabilities all the same, as from a softmax that was written out or is a
    /// learner's kernel. This reads some rows back.
    pub fn look_like_probabilities(&self) -> Result<bool> {
        const MOST_ROWS: usize = 32;
        let scores = &self.scores;
        let width = scores.shape().last().copied().unwrap_or(0);
        // A last layer's rows may add up to 1 by the way it starts, but will not stay so.
        let operation = scores.origin().map_or("", |(operation, _)| operation);
        let is_affine = matches!(operation, "linear" | "matmul" | "add");
        if self.is_squashed() || is_affine || width < 2 || scores.numel() == 0 {
            return Ok(false);
        }
        let rows = scores.numel() / width;
        let some = scores.detach().reshape(&[rows, width])?.narrow(0, 0, rows.min(MOST_ROWS))?;
        let tolerance = if scores.dtype().size() < 4 { 1e-2 } else { 1e-4 };
        let adds_up = |row: &[f32]| (row.iter().sum::<f32>() - 1.0).abs() < tolerance;
        let values = some.to_vec()?;
        Ok(values.iter().all(|&value| value >= 0.0) && values.chunks(width).all(adds_up))
    }
}
