//! Scoring with dropout on: a trained model drops values, and nothing learns from the result.
//!
//! Each place in a script that runs dropout has a mark, which tensors pass on to all that is
//! computed from them, in a graph or not. A place whose mark reaches a loss is part of training,
//! as a GAN's generator is for its critic. One that is given the same input again is sampling, as
//! in Monte Carlo dropout. Any other is scoring.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;

use super::finding::LoopFinding;
use super::{same_place, say};
use crate::language::{Call, Interpreter, Value};
use crate::nn::{Model, Output, Pass};
use crate::report::Label;
use crate::tensor::{Tensor, is_tracking};

/// A tensor has room for this many marks. After that the oldest place is forgotten.
const MARKS: usize = u64::BITS as usize;
/// How many of a place's inputs are compared, to tell sampling from scoring in batches.
const MOST_INPUTS: usize = 1000;
/// A batch that holds each of its rows this often is a batch of samples.
const FEWEST_COPIES: usize = 5;

#[derive(Default)]
struct Watch {
    /// Mark `k` belongs to `places[k]`.
    places: Vec<Place>,
    /// How many places there have been.
    count: usize,
    /// The calls of `backward` so far.
    steps: u64,
    /// The model that was last set to training, and where.
    turned_on: Option<(Model, Label)>,
}

struct Place {
    /// The call, and then those of the script's functions that led to it.
    path: Vec<Label>,
    builds_graph: bool,
    is_layer: bool,
    turned_on: Option<Label>,
    role: Role,
    /// The fingerprints of its inputs.
    inputs: HashSet<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It has not run a trained model in this entry.
    Idle,
    Scoring,
    Sampling,
    Training,
}

/// `training(model, on)`
pub fn set_training(call: &Call, model: &Model, on: bool) {
    model.set_training(on);
    if on {
        let watch = call.interpreter.state::<RefCell<Watch>>();
        watch.borrow_mut().turned_on = call.site().map(|site| (model.clone(), site));
    }
}

/// Runs `model` on `x`, or else the function `dropout`, and notes whether that dropped values.
pub fn watch_dropout(
    call: &Call,
    model: Option<&Model>,
    x: &Tensor,
    run: impl FnOnce() -> Result<Tensor>,
) -> Result<Tensor> {
    watch_output(call, model, x, || run().map(Output::One))?.one()
}

/// The same for work that may give several tensors.
pub fn watch_output(
    call: &Call,
    model: Option<&Model>,
    x: &Tensor,
    run: impl FnOnce() -> Result<Output>,
) -> Result<Output> {
    let before = Tensor::dropouts();
    let y = run()?;
    // Within a model, the call of that model is the one to watch.
    let is_inner = Pass::lent_training().is_some();
    if Tensor::dropouts() == before || is_inner || call.interpreter.is_sandboxed() {
        return Ok(y);
    }
    let watch = call.interpreter.state::<RefCell<Watch>>();
    let mut watch = watch.borrow_mut();
    let has_gradient = y.tensors().iter().any(Tensor::requires_grad);
    let mark = watch.place_of(call, model, has_gradient);
    y.tensors().iter().for_each(|part| part.add_marks(1 << mark));

    let parameters = model.map(Model::used_parameters).unwrap_or_default();
    let changes: u64 = parameters.iter().map(Tensor::version).sum();
    // Dropout by itself is part of a trained model if it is used as one would be.
    let is_trained = match parameters.is_empty() {
        true => watch.marks_of(Role::Training) != 0 && (has_gradient || !is_tracking()),
        false => changes > 0,
    };
    let (is_sampled, steps) = (x.marks() & watch.marks_of(Role::Sampling) != 0, watch.steps);
    let place = &mut watch.places[mark];
    if is_trained && matches!(place.role, Role::Idle | Role::Scoring) {
        let samples = is_sampled || place.is_given_again(x, (steps, changes))?;
        place.role = if samples { Role::Sampling } else { Role::Scoring };
    }
    Ok(y)
}

pub(super) fn trained_on(interpreter: &Interpreter, loss: &Tensor) {
    let watch = interpreter.state::<RefCell<Watch>>();
    let mut watch = watch.borrow_mut();
    watch.steps += 1;
    for (mark, place) in watch.places.iter_mut().enumerate() {
        if loss.marks() & (1 << mark) != 0 {
            place.role = Role::Training;
        }
    }
}

/// Only now is it known that nothing will be trained on a result.
pub(super) fn end_entry(interpreter: &Interpreter, took_steps: bool) -> Result<()> {
    let watch = interpreter.state::<RefCell<Watch>>();
    let mut watch = watch.borrow_mut();
    if watch.marks_of(Role::Scoring) == 0 {
        return Ok(());
    }
    // At the prompt, a step may be typed a line at a time.
    let variables =
        interpreter.variable_names().into_iter().filter_map(|name| interpreter.get(&name));
    let awaited =
        if took_steps { 0 } else { variables.fold(0, |all, it| all | marks_in_graph(it)) };
    let training: Vec<Label> = (watch.places.iter().filter(|place| place.role == Role::Training))
        .flat_map(|place| place.path.clone())
        .collect();
    for (mark, place) in watch.places.iter_mut().enumerate() {
        if place.role != Role::Scoring {
            continue;
        }
        place.role = Role::Idle;
        place.inputs.clear();
        let opens_entry = |call: &Label| call.source.position(call.bytes.start).0 == 1;
        if awaited & (1 << mark) != 0 && place.path.last().is_some_and(opens_entry) {
            continue;
        }
        // A function that training calls too is not where the mistake is.
        let is_own = |call: &&Label| !training.iter().any(|other| same_place(call, other));
        let here = place.path.iter().find(is_own).or(place.path.first());
        let cause = if place.is_layer { place.turned_on.as_ref() } else { place.path.first() };
        say(
            interpreter,
            &LoopFinding::ScoredWithDropout { is_layer: place.is_layer },
            here,
            cause,
        )?;
    }
    Ok(())
}

/// The marks on a variable's tensors that `backward` could yet reach.
fn marks_in_graph(value: Value) -> u64 {
    let items = match (value.as_array_ref(), value.as_map_ref()) {
        (Ok(items), _) => items.clone(),
        (_, Ok(map)) => map.values().cloned().collect(),
        _ => vec![value.clone()],
    };
    let tensors = items.into_iter().filter_map(Value::try_cast::<Tensor>);
    tensors.filter(Tensor::requires_grad).fold(0, |all, tensor| all | tensor.marks())
}

impl Watch {
    /// The number of the mark for this call.
    fn place_of(&mut self, call: &Call, model: Option<&Model>, builds_graph: bool) -> usize {
        let path = call.interpreter.sites();
        let is_same = |place: &Place| {
            (place.builds_graph, place.path.len()) == (builds_graph, path.len())
                && place.path.iter().zip(&path).all(|(a, b)| same_place(a, b))
        };
        if let Some(mark) = self.places.iter().position(is_same) {
            return mark;
        }
        let turned_on = (self.turned_on.as_ref())
            .filter(|(last, _)| model.is_some_and(|model| model.is_same(last)))
            .map(|(_, place)| place.clone());
        let (is_layer, role, inputs) = (model.is_some(), Role::Idle, HashSet::new());
        let place = Place { path, builds_graph, is_layer, turned_on, role, inputs };
        let mark = self.count % MARKS;
        self.count += 1;
        match self.places.get_mut(mark) {
            Some(oldest) => *oldest = place,
            None => self.places.push(place),
        }
        mark
    }

    fn marks_of(&self, role: Role) -> u64 {
        let places = self.places.iter().enumerate().filter(|(_, place)| place.role == role);
        places.fold(0, |all, (mark, _)| all | 1 << mark)
    }
}

impl Place {
    /// Whether the model, as it stands at `moment`, has had this input before, or has many copies
    /// of it now.
    fn is_given_again(&mut self, x: &Tensor, moment: (u64, u64)) -> Result<bool> {
        if self.inputs.len() >= MOST_INPUTS || x.numel() == 0 {
            return Ok(false);
        }
        let bits: Vec<u32> = bytemuck::cast_vec(x.to_vec()?);
        let mut hasher = DefaultHasher::new();
        (moment, &bits).hash(&mut hasher);

        let mut copies: HashMap<&[u32], usize> = HashMap::new();
        for row in bits.chunks(bits.len() / x.shape().first().unwrap_or(&1)) {
            *copies.entry(row).or_default() += 1;
        }
        let counts: HashSet<usize> = copies.into_values().collect();
        let is_tiled = counts.len() == 1 && counts.iter().all(|&count| count >= FEWEST_COPIES);
        Ok(!self.inputs.insert(hasher.finish()) || is_tiled)
    }
}
