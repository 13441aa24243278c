//! RNN, LSTM and GRU layers, reading in either direction or in both.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::nn::{Layer, Pass, Recipe};
use crate::tensor::Tensor;
use crate::tensor::sequence::{Cell, Direction, Recurrence};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    #[default]
    Forward,
    Reversed,
    /// Two cells with their own weights, one each way, whose outputs lie side by side.
    Bidirectional,
}

#[derive(Clone)]
pub struct Recurrent {
    reading: Reading,
    readers: Vec<(Direction, Recurrence)>,
}

impl Recurrent {
    pub fn new(cell: Cell, features: usize, hidden: usize, reading: Reading) -> Result<Self> {
        ensure!(
            features > 0 && hidden > 0,
            "{} needs at least one input and one unit",
            cell.name()
        );
        let (gates, limit) = (hidden.saturating_mul(cell.gates()), (hidden as f32).sqrt().recip());
        let random = |shape: &[usize]| Tensor::uniform(shape, -limit, limit)?.param();
        let reader = |&direction: &Direction| {
            let (weight_ih, weight_hh) = (random(&[gates, features])?, random(&[gates, hidden])?);
            let (bias_ih, bias_hh) = (random(&[gates])?, random(&[gates])?);
            Ok((direction, Recurrence { cell, weight_ih, weight_hh, bias_ih, bias_hh }))
        };
        let directions: &[Direction] = match reading {
            Reading::Forward => &[Direction::Forward],
            Reading::Reversed => &[Direction::Backward],
            Reading::Bidirectional => &[Direction::Forward, Direction::Backward],
        };
        Ok(Self { reading, readers: directions.iter().map(reader).collect::<Result<_>>()? })
    }

    /// The outputs at every word and the final state, as [`Recurrence::run`] gives them, with the
    /// directions side by side along the last axis.
    pub fn run(
        &self,
        x: &Tensor,
        lengths: Option<&Tensor>,
        state: Option<&Tensor>,
    ) -> Result<(Tensor, Tensor)> {
        if let [(direction, only)] = &self.readers[..] {
            return only.run(x, lengths, state, *direction);
        }
        let (mut outputs, mut states) = (Vec::new(), Vec::new());
        for (k, (direction, reader)) in self.readers.iter().enumerate() {
            let hidden = reader.weight_hh.shape()[1];
            let start = state.map(|state| state.narrow(-1, k * hidden, hidden)).transpose()?;
            let (output, last) = reader.run(x, lengths, start.as_ref(), *direction)?;
            outputs.push(output);
            states.push(last);
        }
        Ok((Tensor::cat(&outputs, -1)?, Tensor::cat(&states, -1)?))
    }
}

impl Layer for Recurrent {
    fn recipe(&self) -> Recipe {
        let Recurrence { cell, weight_ih, weight_hh, .. } = &self.readers[0].1;
        let recipe = Recipe::new(cell.name()).with(weight_ih.shape()[1]).with(weight_hh.shape()[1]);
        if self.reading == Reading::Forward { recipe } else { recipe.with(self.reading) }
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        Ok(self.run(x, pass.lengths.as_ref(), None)?.0)
    }

    fn tensors(&self) -> Vec<(String, Tensor)> {
        let named =
            self.readers.iter().zip(["l0", "l0_reverse"]).flat_map(|((_, reader), suffix)| {
                let names = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"]
                    .map(|name| format!("{name}_{suffix}"));
                let tensors =
                    [&reader.weight_ih, &reader.weight_hh, &reader.bias_ih, &reader.bias_hh];
                names.into_iter().zip(tensors.map(Tensor::clone))
            });
        named.collect()
    }
}
