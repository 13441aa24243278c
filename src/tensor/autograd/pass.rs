//! The backward pass: each value waits for all of its gradients, and then hands its inputs theirs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::{Node, RowGradient, no_grad};
use crate::tensor::fusion::{self, Spares};
use crate::tensor::layout::Layout;
use crate::tensor::slices::{self, Slice};
use crate::tensor::{Device, Tensor};

thread_local! {
    static UNIT: RefCell<Option<Tensor>> = const { RefCell::new(None) };
}

/// Where an operation's gradient closure hands over the gradients of its inputs.
pub struct Gradients<'a> {
    inputs: &'a [Tensor],
    waiting: &'a mut BTreeMap<u64, Waiting>,
    are_all_kept: bool,
}

/// What has reached a value so far: gradients of all of it, added up, and those of its slices.
struct Waiting {
    value: Spares,
    whole: Option<Tensor>,
    parts: Vec<(Slice, Tensor)>,
}

impl Waiting {
    fn total(&mut self) -> Result<Tensor> {
        let parts = std::mem::take(&mut self.parts);
        match self.whole.take() {
            Some(whole) if parts.is_empty() => Ok(whole),
            Some(whole) => whole.add(&slices::assemble(&self.value[0], parts)?),
            None => slices::assemble(&self.value[0], parts),
        }
    }
}

impl Gradients<'_> {
    /// Whether the values between the parameters and the loss keep their gradients too.
    pub fn are_all_kept(&self) -> bool {
        self.are_all_kept
    }

    pub fn wanted(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(Tensor::requires_grad)
    }

    pub fn is_parameter(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(Tensor::is_param)
    }

    pub(in crate::tensor) fn layout(&self, input: usize) -> Layout {
        self.inputs[input].layout
    }

    /// Gives an input its gradient. `gradient` is called only if that is wanted.
    pub fn give(&mut self, input: usize, gradient: impl FnOnce() -> Result<Tensor>) -> Result<()> {
        let Some((tensor, node)) = self.receiver(input) else { return Ok(()) };
        let checked = || {
            let gradient = gradient()?;
            ensure!(
                gradient.shape() == tensor.shape(),
                "a gradient has shape {:?}, but the value it belongs to has shape {:?}",
                gradient.shape(),
                tensor.shape()
            );
            gradient.cast(tensor.dtype)
        };
        if node.backward.is_none() {
            tensor.accumulate(&node, checked()?)?;
            // Sums that are still waiting have now been passed over by a kernel.
            let has_waited =
                node.grad.borrow().as_ref().is_some_and(|grad| grad.storage.is_pending());
            return if has_waited { Ok(()) } else { fusion::compute_waiting() };
        }
        let gradient = checked()?;
        let whole = &mut self.waiting_for(tensor, &node).whole;
        *whole = Some(whole.take().map_or(Ok(gradient.clone()), |earlier| earlier.add(&gradient))?);
        Ok(())
    }

    /// Like [`Self::give`], with a gradient that is zero outside a slice.
    pub(in crate::tensor) fn give_slice(
        &mut self,
        input: usize,
        slice: Slice,
        gradient: &Tensor,
    ) -> Result<()> {
        let part = (slice, gradient.clone());
        match self.receiver(input) {
            Some((tensor, node)) if node.backward.is_some() => {
                self.waiting_for(tensor, &node).parts.push(part)
            }
            Some((tensor, _)) => self.give(input, || slices::assemble(&tensor, vec![part]))?,
            None => {}
        }
        Ok(())
    }

    fn waiting_for(&mut self, value: Tensor, node: &Node) -> &mut Waiting {
        let nothing =
            || Waiting { value: Spares::new(vec![value]), whole: None, parts: Vec::new() };
        self.waiting.entry(node.id).or_insert_with(nothing)
    }

    /// Like [`Self::give`], for a table. The optimizer then updates only these rows.
    pub fn give_rows(
        &mut self,
        input: usize,
        gradient: impl FnOnce() -> Result<RowGradient>,
    ) -> Result<()> {
        match self.receiver(input) {
            Some((_, node)) if node.backward.is_none() => {
                gradient().map(|gradient| node.row_grads.borrow_mut().push(gradient))
            }
            Some((table, _)) => self.give(input, || gradient()?.spread(table.shape()[0])),
            None => Ok(()),
        }
    }

    fn receiver(&self, input: usize) -> Option<(Tensor, Rc<Node>)> {
        let tensor = self.inputs.get(input).filter(|tensor| tensor.requires_grad())?;
        Some((tensor.clone(), tensor.node.clone()?))
    }
}

impl Tensor {
    /// Adds the gradient of this number to every parameter behind it. The values in between keep
    /// theirs too, to be looked at.
    pub fn backward(&self) -> Result<()> {
        self.clone().propagate(true).map(drop)
    }

    /// Like [`Self::backward`], but only parameters keep a gradient, and what nothing else holds of
    /// the graph is freed as the pass goes by. Returns this number without its graph.
    pub fn backward_to_parameters(self) -> Result<Self> {
        self.propagate(false)
    }

    /// The gradient of this number for each of `parameters`. No parameter keeps any of it.
    pub fn gradients(&self, parameters: &[Self]) -> Result<Vec<Option<Self>>> {
        let reached = [parameters, &self.parameters()].concat();
        let nodes = reached.iter().filter_map(|parameter| parameter.node.as_ref());
        let before: Vec<_> =
            nodes.map(|node| (node, node.grad.take(), node.row_grads.take())).collect();
        let found =
            self.clone().propagate(false).and_then(|_| parameters.iter().map(Self::grad).collect());
        for (node, grad, row_grads) in before.into_iter().rev() {
            node.grad.replace(grad);
            node.row_grads.replace(row_grads);
        }
        found
    }

    fn propagate(self, keep_all: bool) -> Result<Self> {
        ensure!(
            self.numel() == 1,
            "backward starts from one number, but this tensor has shape {:?}: \
             take its .sum() or .mean() first",
            self.shape()
        );
        ensure!(
            self.requires_grad(),
            "this value depends on no parameter, so it has no gradient: make one with param(...)"
        );
        let value = self.detach();
        no_grad(|| fusion::fused(|| self.pass_gradients(keep_all)))?;
        fusion::compute_waiting()?;
        // The loss is nearly always read, and would otherwise keep all that it came from.
        fusion::compute(&value.storage).map(|()| value)
    }

    fn pass_gradients(self, are_all_kept: bool) -> Result<()> {
        let mut waiting = BTreeMap::new();
        Gradients { inputs: std::slice::from_ref(&self), waiting: &mut waiting, are_all_kept }
            .give(0, || Self::unit()?.reshape(self.shape()))?;
        drop(self);
        while let Some((_, mut next)) = waiting.pop_last() {
            let Some(node) = next.value[0].node.clone() else { continue };
            ensure!(
                node.inputs_are_unchanged(),
                "an input of `{}` was changed in place after it was used: \
                 compute the loss again before calling backward",
                node.operation
            );
            let gradient = Spares::new(vec![next.total()?]);
            if are_all_kept {
                // A pending gradient is not copied, since the copy would make it worth storing.
                let own = &gradient[0];
                let kept = if own.storage.is_pending() { own.clone() } else { own.duplicate()? };
                node.grad.take();
                node.passed.replace(Some(Spares::new(vec![kept])));
            }
            if let Some(backward) = &node.backward {
                let mut to =
                    Gradients { inputs: &node.inputs, waiting: &mut waiting, are_all_kept };
                backward(&gradient[0], &mut to)?;
            }
        }
        Ok(())
    }

    /// The 1 that every backward pass starts from. It is made once, so that [`Self::times`] can
    /// recognise it.
    fn unit() -> Result<Self> {
        let device = Device::current();
        UNIT.with_borrow_mut(|unit| match unit {
            Some(one) if one.device().name() == device.name() => Ok(one.clone()),
            _ => Ok(unit.insert(Self::scalar(1.0)?).clone()),
        })
    }

    /// These slopes times a loss's gradient, which is nearly always the starting 1.
    pub(in crate::tensor) fn times(&self, grad: &Self) -> Result<Self> {
        let is_unit = |one: &Self| one.shares_memory_with(grad);
        let is_unit = UNIT.with_borrow(|unit| unit.as_ref().is_some_and(is_unit));
        if is_unit { Ok(self.clone()) } else { self.mul(grad) }
    }
}
