//! Reverse-mode differentiation.
//!
//! An operation's output remembers its inputs and a closure that turns the output's gradient into
//! theirs. [`Tensor::backward`] calls those closures from the newest to the oldest.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::fusion::{self, Spares};
use super::layout::Layout;
use super::slices::{self, Slice};
use super::storage::Storage;
use super::{Device, Tensor};

/// A graph keeps the values between its operations, for its picture, only up to this many each.
const MOST_KEPT: usize = if cfg!(test) { 16 } else { 1 << 16 };

type Backward = Box<dyn Fn(&Tensor, &mut Gradients) -> Result<()>>;

pub struct Node {
    /// Rises with time, so a node's is above those of all its inputs.
    id: u64,
    operation: String,
    /// Without their values, if those are large: `backward` holds the ones that it needs.
    inputs: Spares,
    input_versions: Vec<(Weak<Storage>, u64)>,
    /// `None` for a parameter, where gradients end.
    backward: Option<Backward>,
    frozen: Cell<bool>,
    grad: RefCell<Option<Tensor>>,
    /// What `backward` passed through here. It becomes `grad` if someone looks.
    passed: RefCell<Option<Spares>>,
    row_grads: RefCell<Vec<RowGradient>>,
    annotation: OnceCell<Rc<dyn Any>>,
}

/// The gradient of a table of which only some rows were used.
#[derive(Clone)]
pub struct RowGradient {
    /// `[slots]`: distinct row numbers, with -1 in an empty slot.
    pub rows: Tensor,
    /// `[slots, width]`: the gradient of each. An empty slot's is zero.
    pub values: Tensor,
}

thread_local! {
    static TRACKING: Cell<bool> = const { Cell::new(true) };
    static NEXT_ID: Cell<u64> = const { Cell::new(0) };
    static UNIT: RefCell<Option<Tensor>> = const { RefCell::new(None) };
    static NOTED: RefCell<Option<Vec<Tensor>>> = const { RefCell::new(None) };
}

/// Does some work without building a graph.
pub fn no_grad<T>(work: impl FnOnce() -> T) -> T {
    tracking(false, work)
}

/// Does some work with a graph, even within [`no_grad`].
pub fn with_grad<T>(work: impl FnOnce() -> T) -> T {
    tracking(true, work)
}

fn tracking<T>(is_on: bool, work: impl FnOnce() -> T) -> T {
    let before = TRACKING.replace(is_on);
    let result = work();
    TRACKING.set(before);
    result
}

/// Whether operations build a graph, as they do outside [`no_grad`].
pub fn is_tracking() -> bool {
    TRACKING.get()
}

/// Does some work, and lists each use of a parameter in it, whether or not a gradient could follow.
pub fn noting_parameters<T>(work: impl FnOnce() -> T) -> (T, Vec<Tensor>) {
    let outer = NOTED.replace(Some(Vec::new()));
    let result = work();
    (result, NOTED.replace(outer).unwrap_or_default())
}

impl Node {
    fn new(
        operation: &str,
        output: &Tensor,
        inputs: &[&Tensor],
        backward: Option<Backward>,
    ) -> Rc<Self> {
        let kept = |&input: &&Tensor| {
            let is_passing = input.node.is_some() && !input.is_param();
            match is_passing && input.numel() > MOST_KEPT && !input.shares_memory_with(output) {
                true => Tensor { storage: Storage::hollow(), ..input.clone() },
                false => input.clone(),
            }
        };
        let version = |input: &&Tensor| (Rc::downgrade(&input.storage), input.storage.version());
        Rc::new(Self {
            id: NEXT_ID.replace(NEXT_ID.get() + 1),
            operation: operation.to_owned(),
            inputs: Spares::new(inputs.iter().map(kept).collect()),
            input_versions: inputs.iter().map(version).collect(),
            backward,
            frozen: Cell::new(false),
            grad: RefCell::default(),
            passed: RefCell::default(),
            row_grads: RefCell::default(),
            annotation: OnceCell::new(),
        })
    }

    fn inputs_are_unchanged(&self) -> bool {
        let mut inputs = self.input_versions.iter();
        inputs.all(|(storage, then)| storage.upgrade().is_none_or(|now| now.version() == *then))
    }
}

/// A long chain of nodes is taken apart in a loop, where recursion would overflow the stack.
impl Drop for Node {
    fn drop(&mut self) {
        self.backward = None;
        let mut doomed = self.inputs.take();
        while let Some(tensor) = doomed.pop() {
            if let Some(mut node) = tensor.node.and_then(Rc::into_inner) {
                doomed.extend(node.inputs.take());
            }
        }
    }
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

    pub(super) fn layout(&self, input: usize) -> Layout {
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
    pub(super) fn give_slice(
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
    /// A parameter with these values: a tensor that collects a gradient.
    pub fn param(&self) -> Result<Self> {
        // Only floats can follow a gradient, so whole numbers become `f32`.
        self.ensure_real()?;
        let values = self.copied_into(Self::empty_like_as(self, self.dtype.with_fractions())?)?;
        Ok(Self { node: Some(Node::new("param", &values, &[], None)), ..values })
    }

    /// The same values, outside the graph.
    pub fn detach(&self) -> Self {
        self.with_layout(self.layout)
    }

    pub fn requires_grad(&self) -> bool {
        self.node.as_ref().is_some_and(|node| !node.frozen.get())
    }

    pub fn is_param(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.backward.is_none())
    }

    /// A frozen parameter gets no gradient, so training leaves it alone.
    pub fn set_frozen(&self, frozen: bool) {
        if let Some(node) = self.node.as_ref().filter(|_| self.is_param()) {
            node.frozen.set(frozen);
        }
    }

    /// Whether an operation on `inputs` will be differentiated, and so should save what that needs.
    pub fn tracks(inputs: &[&Self]) -> bool {
        TRACKING.get() && inputs.iter().any(|input| input.requires_grad())
    }

    /// Records that this is the output of `operation` on `inputs`. `backward` gets the output's
    /// gradient, in any layout, and must not change it if another tensor shares its memory.
    pub fn with_gradient(
        mut self,
        operation: &str,
        inputs: &[&Self],
        backward: impl Fn(&Self, &mut Gradients) -> Result<()> + 'static,
    ) -> Self {
        inputs.iter().for_each(|input| self.add_marks(input.marks()));
        for &parameter in inputs.iter().filter(|input| input.is_param()) {
            NOTED.with_borrow_mut(|noted| noted.as_mut().map(|all| all.push(parameter.clone())));
        }
        let is_tracked = self.dtype.is_float() && Self::tracks(inputs);
        self.node =
            is_tracked.then(|| Node::new(operation, &self, inputs, Some(Box::new(backward))));
        self
    }

    /// A number that is the same for all clones of a tensor in a graph, and for nothing else.
    pub fn id(&self) -> Option<u64> {
        self.node.as_ref().map(|node| node.id)
    }

    /// The operation that made this tensor, and its inputs. Large ones may lack their values.
    pub fn origin(&self) -> Option<(&str, &[Self])> {
        self.node.as_ref().map(|node| (node.operation.as_str(), &node.inputs[..]))
    }

    /// A value that stays with this tensor's place in the graph. It is made when first asked for,
    /// and a place holds only one.
    pub fn annotation<T: Default + 'static>(&self) -> Option<Rc<T>> {
        let annotation = self.node.as_ref()?.annotation.get_or_init(|| Rc::new(T::default()));
        annotation.clone().downcast().ok()
    }

    /// The parameters that a gradient would reach from here, oldest first.
    pub fn parameters(&self) -> Vec<Self> {
        self.ancestors().into_iter().filter(|tensor| tensor.is_param()).cloned().collect()
    }

    /// This tensor and all that a gradient would reach from it, oldest first.
    pub fn ancestors(&self) -> Vec<&Self> {
        let (mut seen, mut found, mut unvisited) = (FxHashSet::default(), Vec::new(), vec![self]);
        while let Some(tensor) = unvisited.pop() {
            if let Some(node) = tensor.node.as_ref().filter(|_| tensor.requires_grad())
                && seen.insert(node.id)
            {
                found.push((node.id, tensor));
                unvisited.extend(node.inputs.iter());
            }
        }
        found.sort_unstable_by_key(|&(id, _)| id);
        found.into_iter().map(|(_, tensor)| tensor).collect()
    }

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
    pub(super) fn times(&self, grad: &Self) -> Result<Self> {
        let is_unit = |one: &Self| one.shares_memory_with(grad);
        let is_unit = UNIT.with_borrow(|unit| unit.as_ref().is_some_and(is_unit));
        if is_unit { Ok(self.clone()) } else { self.mul(grad) }
    }

    /// A parameter's gradient is laid out like the parameter, and shares memory with nothing.
    fn accumulate(&self, node: &Node, gradient: Self) -> Result<()> {
        let waits = fusion::let_wait(&gradient);
        let total = match node.grad.take() {
            Some(earlier) => earlier.add(&gradient)?,
            None => gradient,
        };
        let total = if total.layout.matches(&self.layout) && Rc::strong_count(&total.storage) == 1 {
            total
        } else {
            total.copied_like(self, self.dtype)?
        };
        node.grad.replace(Some(if waits { total } else { total.computed()? }));
        Ok(())
    }

    /// The gradient that [`Self::backward`] left here.
    pub fn grad(&self) -> Result<Option<Self>> {
        let Some(node) = &self.node else { return Ok(None) };
        if let Some(passed) = node.passed.take() {
            node.grad.replace(Some(passed[0].duplicate()?));
        }
        for rows in node.row_grads.take() {
            self.accumulate(node, rows.spread(self.shape()[0])?)?;
        }
        Ok(node.grad.borrow().clone())
    }

    /// Whether [`Self::grad`] would give one. This launches nothing.
    pub fn has_grad(&self) -> bool {
        let holds = |node: &Rc<Node>| {
            node.grad.borrow().is_some()
                || node.passed.borrow().is_some()
                || !node.row_grads.borrow().is_empty()
        };
        self.node.as_ref().is_some_and(holds)
    }

    /// The [`Self::version`] of its gradient. This launches nothing either.
    pub fn grad_version(&self) -> u64 {
        self.node
            .as_ref()
            .and_then(|node| node.grad.borrow().as_ref().map(Self::version))
            .unwrap_or(0)
    }

    /// The gradient as some rows, if that is all there is to it.
    pub fn row_grad(&self) -> Option<RowGradient> {
        let node = self.node.as_ref().filter(|node| node.grad.borrow().is_none())?;
        match node.row_grads.borrow().as_slice() {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    pub fn zero_grad(&self) {
        if let Some(node) = &self.node {
            node.grad.take();
            node.passed.take();
            node.row_grads.take();
        }
    }
}

impl RowGradient {
    /// The gradient of the whole table, which has `table_rows` rows.
    fn spread(&self, table_rows: usize) -> Result<Tensor> {
        // An empty slot adds its zeros to row 0.
        self.values.add_rows_into(&self.rows.relu()?, table_rows)
    }
}
