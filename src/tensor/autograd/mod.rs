//! Reverse-mode differentiation.
//!
//! An operation's output remembers its inputs and a closure that turns the output's gradient into
//! theirs. [`Tensor::backward`] calls those closures from the newest to the oldest.

mod pass;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use anyhow::Result;
use rustc_hash::FxHashSet;

pub use pass::Gradients;

use super::Tensor;
use super::fusion::{self, Spares};
use super::storage::Storage;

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
