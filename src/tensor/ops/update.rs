//! The optimizers' arithmetic: one pass over all parameters, in a few launches on a GPU.

use std::rc::Rc;

use anyhow::Result;
use rayon::prelude::*;

use crate::cuda::{Arg, LaunchShape};
use crate::tensor::cpu::{self, math::flush};
use crate::tensor::gpu::{Accelerator, Args, ByValue, ToArg};
use crate::tensor::{Device, Tensor};

/// In the order of `Rule` in `update.cu`. Each follows PyTorch's formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Sgd,
    Momentum,
    Nesterov,
    Adagrad,
    Adadelta,
    RmsProp,
    Adam,
}

impl Rule {
    /// PyTorch's names for the running figures that the rule keeps for each weight.
    pub fn memories(self) -> &'static [&'static str] {
        match self {
            Self::Sgd => &[],
            Self::Momentum | Self::Nesterov => &["momentum_buffer"],
            Self::Adagrad => &["sum"],
            Self::RmsProp => &["square_avg"],
            Self::Adadelta => &["square_avg", "acc_delta"],
            Self::Adam => &["exp_avg", "exp_avg_sq"],
        }
    }
}

/// `Settings` in `update.cu` is its twin.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Settings {
    pub lr: f32,
    /// How much of each running figure survives a step.
    pub keep: [f32; 2],
    pub eps: f32,
    /// Weight decay that joins the gradient.
    pub penalty: f32,
    /// Weight decay that shrinks the weight directly, as in AdamW.
    pub shrink: f32,
    /// The longest that all the gradients together may be; 0 for no limit.
    pub clip: f32,
}

/// One parameter's share of an update. Its weight, gradient and memories are dense, and laid out alike.
pub struct Slot {
    pub weight: Tensor,
    pub grad: Tensor,
    /// If set, `grad` has one row for each of these rows of `weight`; -1 marks an unused one.
    pub rows: Option<Tensor>,
    pub memories: Vec<Tensor>,
    /// `[CONTROLS]`, as [`advance`] left them.
    pub controls: Tensor,
}

/// The figures of one parameter that change with each step: its count of steps, the learning rate,
/// and Adam's two corrections for having started from zero.
pub const CONTROLS: usize = 4;

/// Counts a step for each of some parameters, and works out its controls. `factor` scales the
/// learning rate.
pub fn advance(controls: &[Tensor], settings: Settings, factor: Option<&Tensor>) -> Result<()> {
    controls.iter().try_for_each(Tensor::prepare_to_change)?;
    if let Device::Cuda(gpu) = Device::current() {
        return controls.chunks(COUNTED).try_for_each(|some| {
            let pointers: [Option<&Tensor>; COUNTED] = std::array::from_fn(|index| some.get(index));
            let shape = LaunchShape::covering(some.len(), 1);
            gpu.launch(
                "update",
                "advance",
                shape,
                &[&pointers, &factor, &ByValue(settings), &gpu.fault()?],
            )
        });
    }
    let rate = settings.lr * factor.map_or(Ok(1.0), Tensor::item)?;
    for controls in controls {
        let mut controls = controls.values_mut()?;
        let steps = controls[0] + 1.0;
        let [first, second] = settings.keep.map(|keep| 1.0 - keep.powf(steps));
        controls.copy_from_slice(&[steps, rate, 1.0 / first, 1.0 / second.sqrt()]);
    }
    Ok(())
}

/// Moves every weight by its gradient.
pub fn apply(slots: &[Slot], rule: Rule, settings: Settings) -> Result<()> {
    let mut changed = slots.iter().flat_map(|slot| slot.memories.iter().chain([&slot.weight]));
    changed.try_for_each(Tensor::prepare_to_change)?;
    let squares = (settings.clip > 0.0).then(|| sum_of_squares(slots)).transpose()?;
    match Device::current() {
        Device::Cpu => {
            let length = squares.map(|squares| squares.item()).transpose()?.map(f32::sqrt);
            let scale = length.map_or(1.0, |length| (settings.clip / (length + 1e-6)).min(1.0));
            for slot in slots {
                let controls = slot.controls.values()?;
                let (rate, corrections) = (controls[1], [controls[2], controls[3]]);
                Step { rule, settings, scale, rate, corrections }.on_slot(slot)?;
            }
        }
        Device::Cuda(gpu) => {
            for table in in_portions(slots) {
                let (rule, settings) = (rule as u32, ByValue(settings));
                let args: Args = &[&table, &rule, &settings, &squares, &gpu.fault()?];
                gpu.launch("update", "update", table.shape(), args)?;
            }
        }
    }
    slots.iter().for_each(|slot| slot.weight.storage.mark_changed());
    Ok(())
}

/// The squared length of all the gradients together.
fn sum_of_squares(slots: &[Slot]) -> Result<Tensor> {
    let parts: Result<Vec<Tensor>> = match Device::current() {
        Device::Cpu => slots.iter().map(|slot| slot.grad.powf(2.0)?.sum()).collect(),
        Device::Cuda(gpu) => (slots.chunks(TABLE_SLOTS).map(Table))
            .filter(|table| table.shape().grid[0] > 0)
            .map(|table| {
                let shape = table.shape();
                let (sum, parts) = (Tensor::empty(&[])?, Tensor::empty(&[shape.grid[0] as usize])?);
                let args: Args = &[&table, &sum, &parts, &gpu.ticket()?];
                gpu.launch("update", "sum_of_squares", shape, args)?;
                Ok(sum)
            })
            .collect(),
    };
    let mut parts = parts?.into_iter();
    let first = parts.next().map_or_else(|| Tensor::scalar(0.0), Ok)?;
    parts.try_fold(first, |sum, part| sum.add(&part))
}

#[derive(Clone, Copy)]
struct Step {
    rule: Rule,
    settings: Settings,
    scale: f32,
    rate: f32,
    corrections: [f32; 2],
}

impl Step {
    fn on_slot(self, slot: &Slot) -> Result<()> {
        let (mut weight, grad) = (slot.weight.values_mut()?, slot.grad.values()?);
        let mut memories =
            slot.memories.iter().map(Tensor::values_mut).collect::<Result<Vec<_>>>()?;
        let sparse = slot.rows.as_ref().map(Tensor::to_vec).transpose()?;
        let width =
            if sparse.is_some() { slot.grad.shape()[1].max(1) } else { cpu::share(grad.len(), 4) };

        // Cut everything into equal pieces; a rule without a running figure gets empty ones.
        let mut cut = memories.iter_mut().map(|memory| memory.chunks_mut(width));
        let mut cut = [cut.next(), cut.next()].map(|pieces| pieces.into_iter().flatten());
        let mut pieces: Vec<_> = (weight.chunks_mut(width))
            .map(|weight| (weight, cut.each_mut().map(|pieces| pieces.next().unwrap_or_default())))
            .collect();

        if let Some(rows) = sparse {
            for (&row, grad) in rows.iter().zip(grad.chunks(width)).filter(|(row, _)| **row >= 0.0)
            {
                let (weight, [first, second]) = &mut pieces[row as usize];
                self.on_piece(weight, grad, first, second);
            }
        } else {
            (pieces.into_par_iter().zip(grad.par_chunks(width))).for_each(
                |((weight, [first, second]), grad)| self.on_piece(weight, grad, first, second),
            );
        }
        Ok(())
    }

    fn on_piece(self, weight: &mut [f32], grad: &[f32], first: &mut [f32], second: &mut [f32]) {
        let Settings { keep: [a, b], eps, penalty, shrink, .. } = self.settings;
        let [unbias_mean, unbias_spread] = self.corrections;
        let blend = |old: f32, keep: f32, new: f32| flush(keep * old + (1.0 - keep) * new);
        // Each rule gets a loop of its own, given the way to turn a gradient into a direction.
        macro_rules! descend {
            (|$g:ident $(, $memory:ident in $all:ident)*| $direction:expr) => {
                cpu::vectorised(#[inline(always)] move || {
                    let (len, grad) = (weight.len(), &grad[..weight.len()]);
                    $(let $all = &mut $all[..len];)*
                    for i in 0..len {
                        let $g = grad[i] * self.scale + penalty * weight[i];
                        $(let $memory = &mut $all[i];)*
                        weight[i] = flush(weight[i] - self.rate * ($direction + shrink * weight[i]));
                    }
                })
            };
        }
        match self.rule {
            Rule::Sgd => descend!(|g| g),
            Rule::Momentum => descend!(|g, velocity in first| {
                *velocity = flush(a * *velocity + g);
                *velocity
            }),
            Rule::Nesterov => descend!(|g, velocity in first| {
                *velocity = flush(a * *velocity + g);
                g + a * *velocity
            }),
            Rule::Adagrad => descend!(|g, squares in first| {
                *squares += g * g;
                g / (squares.sqrt() + eps)
            }),
            Rule::RmsProp => descend!(|g, square in first| {
                *square = blend(*square, a, g * g);
                g / (square.sqrt() + eps)
            }),
            Rule::Adadelta => descend!(|g, square in first, moved in second| {
                *square = blend(*square, a, g * g);
                let delta = g * ((*moved + eps) / (*square + eps)).sqrt();
                *moved = blend(*moved, a, delta * delta);
                delta
            }),
            Rule::Adam => descend!(|g, mean in first, square in second| {
                *mean = blend(*mean, a, g);
                *square = blend(*square, b, g * g);
                *mean * unbias_mean / (square.sqrt() * unbias_spread + eps)
            }),
        }
    }
}

/// `MAX_SLOTS`, `MAX_COUNTED` and `PER_BLOCK` in `update.cu`.
const TABLE_SLOTS: usize = 32;
const COUNTED: usize = 128;
const PER_BLOCK: usize = 1024;
/// Enough weights to be worth a launch.
const PORTION: usize = if cfg!(test) { 64 } else { 1 << 20 };

/// The parameters of one launch: `Table` in `update.cu`.
struct Table<'a>(&'a [Slot]);

/// The last layers' gradients are ready first. With a launch of their own, a graph updates those
/// layers while it goes on back through the others.
fn in_portions(mut slots: &[Slot]) -> impl Iterator<Item = Table<'_>> {
    std::iter::from_fn(move || {
        let mut weights = 0;
        let has_room = |slot: &&Slot| {
            let so_far = weights;
            weights += slot.grad.numel();
            so_far < PORTION
        };
        let count = slots.iter().rev().take(TABLE_SLOTS).take_while(has_room).count();
        slots.split_off(slots.len() - count..).filter(|some| !some.is_empty()).map(Table)
    })
}

impl Table<'_> {
    fn shape(&self) -> LaunchShape {
        let blocks: usize = self.0.iter().map(|slot| slot.grad.numel().div_ceil(PER_BLOCK)).sum();
        LaunchShape::new([blocks as u32, 1, 1], [256, 1, 1])
    }
}

impl ToArg for Table<'_> {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg> {
        let (mut bytes, mut ends, mut blocks) = (Vec::new(), [u32::MAX; TABLE_SLOTS], 0);
        for (Slot { weight, grad, rows, memories, controls }, end) in self.0.iter().zip(&mut ends) {
            let (first, second) = (memories.first(), memories.get(1));
            for tensor in [Some(weight), Some(grad), first, second, rows.as_ref(), Some(controls)] {
                bytes.extend(tensor.to_arg(gpu)?.bytes());
            }
            let width = if rows.is_some() { grad.shape()[1] } else { 0 };
            bytes.extend([grad.numel(), width].map(|n| (n as u32).to_le_bytes()).concat());
            blocks += grad.numel().div_ceil(PER_BLOCK);
            *end = blocks as u32;
        }
        bytes.resize(bytes.len() / self.0.len() * TABLE_SLOTS, 0);
        bytes.extend(bytemuck::bytes_of(&ends));
        Ok(Arg::Bytes(bytes))
    }
}
