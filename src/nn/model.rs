//! What a layer is, and the handle by which layers are shared.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::{Rc, Weak};

use anyhow::{Context, Result, ensure};

use super::slot::Slot;
use super::{Output, Recipe};
use crate::tensor::{Tensor, fusion};

/// Deeper than this, a saved model could not be read back.
const MOST_LEVELS: usize = 32;
/// A model that holds another twice, again and again, soon has more layers than can be visited.
const MOST_LAYERS: usize = 100_000;

pub trait Layer: Any {
    /// How to make this layer again. It is also how the layer is shown.
    fn recipe(&self) -> Recipe;

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor>;

    /// `forward`, for a caller that can take several tensors from a layer that gives them.
    fn output(&self, x: &Tensor, pass: &mut Pass) -> Result<Output> {
        self.forward(x, pass).map(Output::One)
    }

    /// `forward` and then a ReLU. A layer whose kernel can do both in one pass overrides this.
    fn forward_then_relu(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        self.forward(x, pass)?.relu()
    }

    /// The places of its `weight` and `bias`.
    fn slots(&self) -> Vec<(&'static str, &Slot)> {
        Vec::new()
    }

    /// Its own parameters and running figures, under PyTorch's names.
    fn tensors(&self) -> Vec<(String, Tensor)> {
        self.slots().into_iter().map(|(name, slot)| (name.into(), slot.get())).collect()
    }

    /// The layers inside it, under the names that their tensors are saved with.
    fn children(&self) -> Vec<(String, Model)> {
        Vec::new()
    }

    /// The layers that its recipe is made from.
    fn parts(&self) -> Vec<Model> {
        self.children().into_iter().map(|(_, child)| child).collect()
    }

    /// Whether it runs script code, and so may launch other things for the next batch of this shape.
    fn runs_script(&self) -> bool {
        self.parts().iter().any(|part| part.runs_script())
    }

    /// The loss on a batch of all the data's columns, for a model that has its own.
    fn loss(&self, _batch: &[Tensor], _pass: &mut Pass) -> Result<Option<Tensor>> {
        Ok(None)
    }
}

/// Pairs names with tensors for [`Layer::tensors`]. A name without a tensor is left out.
pub(super) fn named<'a>(
    names: &[&str],
    tensors: impl IntoIterator<Item = &'a Tensor>,
) -> Vec<(String, Tensor)> {
    names.iter().map(|&name| name.to_owned()).zip(tensors.into_iter().cloned()).collect()
}

/// What travels with a batch through the layers.
#[derive(Default)]
pub struct Pass {
    /// Whether dropout drops, and batch norm uses the batch's own figures.
    pub training: bool,
    /// `[batch]`: how many positions of each padded sequence are real.
    pub lengths: Option<Tensor>,
    /// For a model with a loss of its own.
    pub label_smoothing: f32,
    /// Terms to add to the loss.
    pub penalties: Vec<Tensor>,
    /// The models that a function called while it was lent this pass.
    called: Vec<Model>,
    /// The input and output of the last sigmoid or softmax that may have ended a classifier.
    squash: Option<[Tensor; 2]>,
}

thread_local! {
    static LENT: RefCell<Option<Pass>> = const { RefCell::new(None) };
}

impl Pass {
    pub fn new(training: bool) -> Self {
        Self { training, ..Self::default() }
    }

    /// `x` with zeros in its padding, if it is a batch of sentences whose lengths are known.
    pub(super) fn without_padding(&self, x: &Tensor) -> Result<Tensor> {
        match &self.lengths {
            Some(lengths) if x.rank() == 3 => x.fill_padding(lengths, 0.0),
            _ => Ok(x.clone()),
        }
    }

    /// Runs a function written at the prompt, which has no parameter for the pass: the models that
    /// it calls find the pass here instead. Also returns those models.
    pub fn lend<T>(&mut self, function: impl FnOnce() -> T) -> (T, Vec<Model>) {
        let earlier = std::mem::take(&mut self.called);
        let outer = LENT.replace(Some(std::mem::take(self)));
        let result = function();
        *self = LENT.replace(outer).unwrap_or_default();
        (result, std::mem::replace(&mut self.called, earlier))
    }

    /// Notes that `output` is the sigmoid of `scores`, or their softmax along the last axis.
    pub fn note_squash(&mut self, scores: &Tensor, output: &Tensor) {
        if scores.rank() <= 2 {
            self.squash = Some([scores.clone(), output.clone()]);
        }
    }

    pub(super) fn take_squash(&mut self) -> Option<[Tensor; 2]> {
        self.squash.take()
    }

    /// [`Self::note_squash`], on the pass that a function was lent, if any.
    pub fn note_lent_squash(scores: &Tensor, output: &Tensor) {
        LENT.with_borrow_mut(|pass| pass.as_mut().map(|pass| pass.note_squash(scores, output)));
    }

    /// Whether the pass that a function was lent is a training one. `None` outside any.
    pub fn lent_training() -> Option<bool> {
        LENT.with_borrow(|pass| pass.as_ref().map(|pass| pass.training))
    }
}

/// A layer, or a whole network. A clone is the same model, with the same weights.
#[derive(Clone)]
pub struct Model {
    layer: Rc<dyn Layer>,
    training: Rc<Cell<bool>>,
    /// What it has frozen, which may be more than it later counts as surely its own.
    pub(super) frozen: Rc<RefCell<Vec<Tensor>>>,
}

impl Deref for Model {
    type Target = dyn Layer;

    fn deref(&self) -> &Self::Target {
        &*self.layer
    }
}

impl Model {
    pub fn new(layer: impl Layer) -> Self {
        Self { layer: Rc::new(layer), training: Rc::default(), frozen: Rc::default() }
    }

    /// Like [`Self::new`], for a layer made of other models, which may nest only so far.
    pub fn nesting(layer: impl Layer) -> Result<Self> {
        let model = Self::new(layer);
        let (mut unvisited, mut visited) = (vec![(model.clone(), 1)], 0);
        while let Some((part, level)) = unvisited.pop() {
            visited += 1;
            ensure!(level <= MOST_LEVELS, "models nest at most {MOST_LEVELS} deep");
            ensure!(visited <= MOST_LAYERS, "a model has at most {MOST_LAYERS} layers");
            unvisited.extend(part.parts().into_iter().map(|inner| (inner, level + 1)));
        }
        Ok(model)
    }

    /// The layer, if it is a `T`.
    pub fn as_layer<T: Layer>(&self) -> Option<&T> {
        (&*self.layer as &dyn Any).downcast_ref()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.layer, &other.layer)
    }

    /// Tells it from other models, without keeping it.
    pub fn identity(&self) -> Weak<dyn Layer> {
        Rc::downgrade(&self.layer)
    }

    /// Sets how [`Self::call`] behaves outside `train`.
    pub fn set_training(&self, training: bool) {
        self.training.set(training);
    }

    /// [`Self::apply`], for a model that gives one tensor.
    pub fn call(&self, x: &Tensor) -> Result<Tensor> {
        self.apply(x)?.one()
    }

    /// Applies the model as a script does: within the pass that was lent, or else in a new one.
    pub fn apply(&self, x: &Tensor) -> Result<Output> {
        let Some(mut pass) = LENT.take() else {
            return fusion::fused(|| self.output(x, &mut Pass::new(self.training.get())));
        };
        let y = self.output(x, &mut pass);
        if !pass.called.iter().any(|model| model.is_same(self)) {
            pass.called.push(self.clone());
        }
        LENT.set(Some(pass));
        y
    }

    /// Makes `parameter` the tensor that has this name in [`Self::state`].
    pub fn tie(&self, name: &str, parameter: &Tensor) -> Result<()> {
        if self.tensors().iter().any(|(own, held)| own == name && held.id() == parameter.id()) {
            return Ok(());
        }
        if let Some((_, slot)) = self.slots().into_iter().find(|(own, _)| *own == name) {
            return slot.share(parameter);
        }
        let within = |(prefix, child): (String, Self)| {
            Some((child, name.strip_prefix(&prefix)?.strip_prefix('.')?))
        };
        let (child, rest) = self.children().into_iter().find_map(within).with_context(|| {
            format!(
                "{} cannot share its {name}\nhelp: to copy only the values, add `.detach()`",
                self.recipe()
            )
        })?;
        child.tie(rest, parameter)
    }
}
