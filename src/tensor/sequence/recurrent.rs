//! Running a recurrent cell along a batch of sentences.
//!
//! What a word contributes does not depend on the state, so one large product works that out for
//! all the steps beforehand. A step is then one small product and one cell kernel. The whole loop
//! is a single node for autograd, and the weights' gradients are again one product at its end.

use anyhow::{Result, ensure};

use super::cells::{Backward, Cell, Forward};
use super::padding::Arrangement;
use crate::system::interrupt;
use crate::tensor::gpu::ByValue;
use crate::tensor::{Device, Gradients, Tensor, cpu};

/// A cell and its parameters, with PyTorch's names and shapes.
#[derive(Clone)]
pub struct Recurrence {
    pub cell: Cell,
    /// `[gates × hidden, features]`
    pub weight_ih: Tensor,
    /// `[gates × hidden, hidden]`
    pub weight_hh: Tensor,
    pub bias_ih: Tensor,
    pub bias_hh: Tensor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    /// From each sentence's last word to its first. Outputs stay at the place of their word.
    Backward,
}

/// `Step` in `cell.cuh` is its twin.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Step {
    step: u32,
    width: u32,
    units: u32,
}

impl Recurrence {
    /// Reads `[sentences, steps, features]`, starting from `state` or else from zeros.
    ///
    /// Gives the hidden state after each word, and the state after each sentence's last word.
    /// A state is `[1, sentences, hidden]`, or `[2, ...]` for an LSTM's `h` and `c`.
    pub fn run(
        &self,
        x: &Tensor,
        lengths: Option<&Tensor>,
        state: Option<&Tensor>,
        direction: Direction,
    ) -> Result<(Tensor, Tensor)> {
        let (name, states) = (self.cell.name(), self.cell.states());
        let (shape @ [sentences, steps, features], lengths) = x.measured(name, lengths)?;
        let [_, inputs] = self.weight_ih.dims(name, "[gates, features]")?;
        let [_, width] = self.weight_hh.dims(name, "[gates, hidden]")?;
        ensure!(
            inputs == features,
            "{name}({inputs}, {width}) cannot take shape {shape:?}: each word must have {inputs} features"
        );
        if let Some(state) = state {
            let (expected, given) = ([states, sentences, width], state.shape());
            ensure!(given == expected, "{name} needs a state of shape {expected:?}, not {given:?}");
        }

        let reverse = direction == Direction::Backward;
        let words = x.copy_words(&lengths, Arrangement { reverse, step_major: true, fill: 0.0 })?;
        let from_input =
            words.transpose(0, 1)?.linear(&self.weight_ih, Some(&self.bias_ih), false)?;
        let all = self.unroll(&from_input, &lengths, state)?;
        let outputs = all.narrow(0, 0, steps)?.transpose(0, 1)?;
        let outputs =
            outputs.copy_words(&lengths, Arrangement { reverse, ..Arrangement::default() })?;
        Ok((outputs, all.narrow(0, steps - 1, states)?))
    }

    /// The loop. Gives `h` after every step and then an LSTM's last `c`, stacked along axis 0.
    fn unroll(
        &self,
        from_input: &Tensor,
        lengths: &Tensor,
        state: Option<&Tensor>,
    ) -> Result<Tensor> {
        let [steps, sentences, gates] = from_input.dims("a cell", "[words, sentences, gates]")?;
        let (cell, width) = (self.cell, gates / self.cell.gates());
        let history =
            |rows: usize, blocks: usize| Tensor::empty(&[rows, sentences, blocks * width]);
        let tape = Tape {
            cell,
            steps,
            width,
            lengths: lengths.clone(),
            weight: self.weight_hh.detach().contiguous()?,
            h: history(steps + cell.states(), 1)?,
            c: history(steps + 1, cell.states() - 1)?,
            saved: history(steps, cell.saved())?,
        };
        for (k, history) in [&tape.h, &tape.c].into_iter().take(cell.states()).enumerate() {
            let start = match state {
                Some(state) => row(&state.detach(), k)?,
                None => Tensor::zeros(&[sentences, width])?,
            };
            start.copied_into(row(history, 0)?)?;
        }

        let (bias, from_hidden) =
            (self.bias_hh.detach().contiguous()?, Tensor::empty(&[sentences, gates])?);
        for step in 0..steps {
            interrupt::check()?;
            from_hidden.write_product(&row(&tape.h, step)?, &tape.weight.t()?, false)?;
            tape.forward(step, &row(&from_input.detach(), step)?, &from_hidden, &bias)?;
        }
        if cell == Cell::Lstm {
            row(&tape.c, steps)?.copied_into(row(&tape.h, steps + 1)?)?;
        }

        let all = tape.h.narrow(0, 1, steps + cell.states() - 1)?;
        let operands = [from_input, &self.weight_hh, &self.bias_hh].into_iter().chain(state);
        Ok(all.with_gradient(cell.name(), &operands.collect::<Vec<_>>(), move |grad, to| {
            tape.rewind(&grad.contiguous()?, to)
        }))
    }
}

/// What the forward loop leaves for the backward one. Histories are `[steps, sentences, ...]`.
struct Tape {
    cell: Cell,
    steps: usize,
    width: usize,
    lengths: Tensor,
    weight: Tensor,
    /// The state before each step and after the last. Only an LSTM's `c` has any columns.
    h: Tensor,
    c: Tensor,
    saved: Tensor,
}

impl Tape {
    fn forward(
        &self,
        step: usize,
        from_input: &Tensor,
        from_hidden: &Tensor,
        bias: &Tensor,
    ) -> Result<()> {
        let (cell, sentences) = (self.cell, self.lengths.numel());
        let saved = row(&self.saved, step)?;
        if let Device::Cuda(gpu) = Device::current() {
            let (h_before, h) = (row(&self.h, step)?, row(&self.h, step + 1)?);
            let (c_before, c) = (row(&self.c, step)?, row(&self.c, step + 1)?);
            return gpu.launch_each(
                cell.kernels().0,
                cell.name(),
                sentences * self.width,
                &[
                    &h,
                    &c,
                    &saved,
                    &h_before,
                    &c_before,
                    from_input,
                    from_hidden,
                    bias,
                    &self.lengths,
                    &self.at(step),
                ],
            );
        }
        let (h_pair, c_pair) = (self.h.narrow(0, step, 2)?, self.c.narrow(0, step, 2)?);
        let (mut h, mut c, mut saved) =
            (h_pair.values_mut()?, c_pair.values_mut()?, saved.values_mut()?);
        let ((h_before, h), (c_before, c)) = (halves(&mut h), halves(&mut c));
        let (from_input, from_hidden, bias) =
            (from_input.values()?, from_hidden.values()?, bias.values()?);
        for (sentence, &length) in self.lengths.values()?.iter().enumerate() {
            let own = Share { sentence, sentences };
            let unit = Forward {
                h: own.of_mut(h),
                c: own.of_mut(c),
                saved: own.of_mut(&mut saved),
                h_before: own.of(h_before),
                c_before: own.of(c_before),
                from_input: own.of(&from_input),
                from_hidden: own.of(&from_hidden),
                bias: &bias,
            };
            if step < length as usize {
                cpu::vectorised(
                    #[inline(always)]
                    || cell.forward(unit),
                );
            } else {
                unit.h.copy_from_slice(unit.h_before);
                unit.c.copy_from_slice(unit.c_before);
            }
        }
        Ok(())
    }

    /// Backpropagation through time.
    fn rewind(&self, grad: &Tensor, to: &mut Gradients) -> Result<()> {
        let (cell, steps, sentences) = (self.cell, self.steps, self.lengths.numel());
        let (gates, is_gru) = (cell.gates() * self.width, cell == Cell::Gru);
        let grad_input = Tensor::empty(&[steps, sentences, gates])?;
        let grad_recalled = Tensor::empty(&[steps, sentences, if is_gru { gates } else { 0 }])?;
        let grad_hidden = if is_gru { &grad_recalled } else { &grad_input };
        let grad_h = Tensor::zeros(&[sentences, self.width])?;
        let grad_c = match cell {
            Cell::Lstm => row(grad, steps)?.duplicate()?,
            _ => Tensor::empty(&[sentences, 0])?,
        };
        for step in (0..steps).rev() {
            let outputs = [&row(&grad_input, step)?, &row(&grad_recalled, step)?, &grad_h, &grad_c];
            self.backward(step, outputs, &row(grad, step)?)?;
            if step > 0 || to.wanted(3) {
                grad_h.write_product(&row(grad_hidden, step)?, &self.weight, true)?;
            }
        }
        let all_steps = grad_hidden.flatten(0, 1)?;
        to.give(1, || all_steps.t()?.matmul(&self.h.narrow(0, 0, steps)?.flatten(0, 1)?))?;
        to.give(2, || all_steps.sum_to(&[gates]))?;
        to.give(3, || Tensor::stack(&[grad_h, grad_c][..cell.states()], 0))?;
        to.give(0, || Ok(grad_input))
    }

    fn backward(&self, step: usize, outputs: [&Tensor; 4], grad_output: &Tensor) -> Result<()> {
        let (cell, sentences) = (self.cell, self.lengths.numel());
        let [grad_input, grad_hidden, grad_h, grad_c] = outputs;
        let history = if cell == Cell::Lstm { &self.c } else { &self.h };
        let (before, after, saved) =
            (row(history, step)?, row(history, step + 1)?, row(&self.saved, step)?);
        if let Device::Cuda(gpu) = Device::current() {
            return gpu.launch_each(
                cell.kernels().0,
                cell.kernels().1,
                sentences * self.width,
                &[
                    grad_input,
                    grad_hidden,
                    grad_h,
                    grad_c,
                    grad_output,
                    &saved,
                    &before,
                    &after,
                    &self.lengths,
                    &self.at(step),
                ],
            );
        }
        let (mut grad_input, mut grad_hidden) =
            (grad_input.values_mut()?, grad_hidden.values_mut()?);
        let (mut grad_h, mut grad_c) = (grad_h.values_mut()?, grad_c.values_mut()?);
        let (before, after, saved) = (before.values()?, after.values()?, saved.values()?);
        grad_h.iter_mut().zip(&*grad_output.values()?).for_each(|(sum, grad)| *sum += grad);
        for (sentence, &length) in self.lengths.values()?.iter().enumerate() {
            let own = Share { sentence, sentences };
            let unit = Backward {
                grad_input: own.of_mut(&mut grad_input),
                grad_hidden: own.of_mut(&mut grad_hidden),
                grad_h: own.of_mut(&mut grad_h),
                grad_c: own.of_mut(&mut grad_c),
                saved: own.of(&saved),
                before: own.of(&before),
                after: own.of(&after),
            };
            if step < length as usize {
                cpu::vectorised(
                    #[inline(always)]
                    || cell.backward(unit),
                );
            } else {
                unit.grad_input.fill(0.0);
                unit.grad_hidden.fill(0.0);
            }
        }
        Ok(())
    }

    fn at(&self, step: usize) -> ByValue<Step> {
        let units = self.lengths.numel() * self.width;
        ByValue(Step { step: step as u32, width: self.width as u32, units: units as u32 })
    }
}

/// One sentence's part of values that are shared equally among the sentences.
#[derive(Clone, Copy)]
struct Share {
    sentence: usize,
    sentences: usize,
}

impl Share {
    fn of(self, all: &[f32]) -> &[f32] {
        let size = all.len() / self.sentences;
        &all[self.sentence * size..][..size]
    }

    fn of_mut(self, all: &mut [f32]) -> &mut [f32] {
        let size = all.len() / self.sentences;
        &mut all[self.sentence * size..][..size]
    }
}

fn row(history: &Tensor, step: usize) -> Result<Tensor> {
    history.select(0, step as isize)
}

fn halves(values: &mut [f32]) -> (&mut [f32], &mut [f32]) {
    values.split_at_mut(values.len() / 2)
}
