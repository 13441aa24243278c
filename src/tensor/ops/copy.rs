//! Copying between layouts and devices, changing values in place, and joining tensors.

use anyhow::{Context, Result, ensure};

use crate::tensor::gpu::ByValue;
use crate::tensor::layout::Walk;
use crate::tensor::{Device, Tensor, cpu};

impl Tensor {
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// The same values lying in row-major order: this tensor if they already do, else a copy.
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() {
            return Ok(self.clone());
        }
        Ok(self.passing_gradient(self.copied_into(Self::empty(self.shape())?)?))
    }

    /// A copy in memory of its own. Gradients flow through it.
    pub fn copy(&self) -> Result<Self> {
        Ok(self.passing_gradient(self.duplicate()?))
    }

    /// A copy on another device. Like any tensor, it moves to the current one when next used.
    pub fn to(&self, device: &Device) -> Result<Self> {
        let values = self.to_vec()?;
        Ok(self.passing_gradient(device.scope(|| Self::from_vec(values, self.shape()))?))
    }

    /// A copy outside the graph, with its axes in the same order in memory.
    pub fn duplicate(&self) -> Result<Self> {
        self.copied_into(Self::empty_like(self)?)
    }

    /// These values without gaps or repeats in memory, outside the graph.
    pub fn dense(&self) -> Result<Self> {
        if self.layout.is_dense() { Ok(self.detach()) } else { self.duplicate() }
    }

    /// These values laid out as in the dense tensor `model`, outside the graph.
    pub fn laid_out_like(&self, model: &Self) -> Result<Self> {
        if self.layout.matches(&model.layout) {
            return Ok(self.detach());
        }
        self.copied_into(Self::empty_like(model)?)
    }

    /// Overwrites this tensor, and all that share its memory, with `source` stretched to fit.
    pub fn assign(&self, source: &Self) -> Result<()> {
        ensure!(
            !self.layout.repeats(),
            "an expanded tensor cannot be changed in place: clone it first"
        );
        let overlaps = source.shares_memory_with(self);
        let source = if overlaps { source.duplicate()? } else { source.detach() };
        source.expand(self.shape())?.copied_into(self.detach())?;
        self.storage.mark_changed();
        Ok(())
    }

    /// Overwrites this tensor with values given in row-major order.
    pub fn copy_from(&self, values: &[f32]) -> Result<()> {
        self.assign(&Self::from_vec(values, self.shape())?)
    }

    /// Joins tensors along an axis that they have.
    pub fn cat(parts: &[Self], axis: isize) -> Result<Self> {
        let first = parts.first().context("cat needs at least one tensor")?;
        let along = first.axis(axis)?;
        let (mut shape, mut places) = (first.shape().to_vec(), Vec::new());
        shape[along] = 0;
        for part in parts {
            let agrees = |axis| axis == along || part.shape()[axis] == shape[axis];
            ensure!(
                part.rank() == first.rank() && (0..first.rank()).all(agrees),
                "cat cannot join shapes {:?} and {:?} along axis {along}: \
                 the other sizes must be equal",
                first.shape(),
                part.shape()
            );
            places.push((shape[along], part.shape()[along]));
            shape[along] += part.shape()[along];
        }
        let out = Self::empty(&shape)?;
        for (part, &(start, length)) in parts.iter().zip(&places) {
            part.copied_into(out.narrow(axis, start, length)?)?;
        }
        Ok(out.with_gradient("cat", &parts.iter().collect::<Vec<_>>(), move |grad, to| {
            let mut parts = places.iter().enumerate();
            parts.try_for_each(|(k, &(start, len))| to.give(k, || grad.narrow(axis, start, len)))
        }))
    }

    /// Joins tensors of one shape along a new axis.
    pub fn stack(parts: &[Self], axis: isize) -> Result<Self> {
        let first = parts.first().context("stack needs at least one tensor")?.shape();
        let raised = parts.iter().map(|part| {
            let shape = part.shape();
            ensure!(shape == first, "stack needs one shape, but got {first:?} and {shape:?}");
            part.unsqueeze(axis)
        });
        Self::cat(&raised.collect::<Result<Vec<_>>>()?, axis)
    }

    /// Writes these values into `target`, which has their shape and other storage.
    pub fn copied_into(&self, target: Self) -> Result<Self> {
        let walk = Walk::new([&target.layout, &self.layout], &target.layout.memory_order());
        let count = self.numel();
        match Device::current() {
            Device::Cpu if target.layout.is_dense() => {
                let from = &*self.values()?;
                cpu::for_rows(&mut target.values_mut()?, 1, 1, |first, to| {
                    for (run, [_, start]) in walk.runs(first..first + to.len()) {
                        copy_run(&mut to[run.clone()], &from[start..], walk.steps(), run.len());
                    }
                });
            }
            Device::Cpu => {
                let (from, mut to) = (self.values()?, target.values_mut()?);
                for (run, starts) in walk.runs(0..count) {
                    copy_run(&mut to[starts[0]..], &from[starts[1]..], walk.steps(), run.len());
                }
            }
            Device::Cuda(gpu) => {
                gpu.launch_each("copy", "copy", count, &[&target, self, &ByValue(walk), &count])?;
            }
        }
        Ok(target)
    }

    fn passing_gradient(&self, copy: Self) -> Self {
        copy.with_gradient("copy", &[self], |grad, to| to.give(0, || Ok(grad.clone())))
    }
}

fn copy_run(to: &mut [f32], from: &[f32], steps: [usize; 2], count: usize) {
    match steps {
        [1, 1] => to[..count].copy_from_slice(&from[..count]),
        [1, 0] => to[..count].fill(from[0]),
        [to_step, from_step] => (0..count).for_each(|i| to[i * to_step] = from[i * from_step]),
    }
}
