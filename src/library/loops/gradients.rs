//! The life of each parameter's gradient: `backward` makes it, a step uses it, and it is cleared.
//!
//! A gradient counts as used once it has been read and its parameter has then changed. That holds
//! for an optimizer and for every way of writing an update by hand. Gradients that pile up are a
//! mistake only if a used one is used again, so accumulating before a step is none, and nor is
//! what a GAN's generator leaves in its critic.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;

use super::finding::LoopFinding;
use super::{Entry, same_place, say};
use crate::language::{Call, Interpreter};
use crate::nn::{Model, Optimizer};
use crate::report::{Label, diagnostics};
use crate::tensor::{Tensor, no_grad};

/// To know that a gradient was zeroed in place takes a look at its values, and a GPU makes the host
/// wait for those. So only the first steps of an entry look.
const STEPS_THAT_LOOK: u64 = 3;

/// The parameters that the latest `backward` reached.
#[derive(Default)]
struct Reached(RefCell<Vec<Watched>>);

/// Each parameter carries one.
#[derive(Default)]
struct History {
    round: Round,
    /// Whether a gradient has ever moved it.
    has_moved: bool,
    /// Whether the round before this one threw its gradient away and then missed it.
    was_wasted: bool,
    /// The last `backward` that was found to add to a used gradient.
    blamed: Option<Label>,
}

/// What has happened since the last `backward` that reached a parameter.
#[derive(Default)]
struct Round {
    backward: Option<Label>,
    /// The gradient's version as `backward` left it.
    fresh: u64,
    /// Whether the gradient holds one that was used before.
    is_stale: bool,
    /// The latest reading, up to the one that was used.
    reading: Option<Reading>,
    /// Where the gradient was cleared before it had been used.
    discarded: Option<Label>,
    /// Whether anything read it before that.
    was_seen: bool,
}

struct Reading {
    place: Option<Label>,
    /// The versions of the parameter and of its gradient at the time.
    value: u64,
    gradient: u64,
}

#[derive(Clone)]
struct Watched {
    parameter: Tensor,
    history: Rc<RefCell<History>>,
}

impl Watched {
    fn all(tensors: &[Tensor]) -> Vec<Self> {
        let parameters = tensors.iter().filter(|tensor| tensor.is_param());
        parameters
            .filter_map(|parameter| {
                Some(Self { parameter: parameter.clone(), history: parameter.annotation()? })
            })
            .collect()
    }

    fn is_used(&self) -> bool {
        let history = self.history.borrow();
        history.round.reading.as_ref().is_some_and(|then| then.value != self.parameter.version())
    }

    fn is_discarded(&self) -> bool {
        self.history.borrow().round.discarded.is_some()
    }

    fn gradient_is_zero(&self) -> Result<bool> {
        let Some(gradient) = self.parameter.grad()? else { return Ok(false) };
        Ok(no_grad(|| gradient.norm_along(None, false, 1.0))?.item()? == 0.0)
    }

    /// Whether the next `backward` would add to a gradient that has been used. One that a script
    /// has changed since, to zero it or to keep a share as momentum, is that script's business.
    fn holds_a_used_gradient(&self) -> Result<bool> {
        let (round, now) = (&self.history.borrow().round, self.parameter.grad_version());
        Ok(match &round.reading {
            _ if !self.parameter.has_grad() => false,
            Some(then) if self.is_used() => {
                now == then.gradient && (now == round.fresh || !self.gradient_is_zero()?)
            }
            _ => round.is_stale && now == round.fresh,
        })
    }

    fn begin_round(&self, backward: Option<Label>, is_stale: bool) {
        let (is_used, is_discarded) = (self.is_used(), self.is_discarded());
        let mut history = self.history.borrow_mut();
        history.has_moved |= is_used && !is_discarded;
        history.was_wasted = is_discarded && history.round.reading.is_some();
        let fresh = self.parameter.grad_version();
        history.round = Round { backward, fresh, is_stale, ..Round::default() };
    }

    fn read(&self, call: &Call) -> Result<()> {
        if self.is_used() {
            return Ok(());
        }
        let (value, gradient) = (self.parameter.version(), self.parameter.grad_version());
        let round = &mut self.history.borrow_mut().round;
        // Whatever changes a gradient in place has read it first.
        let changer = round.reading.take().filter(|then| then.gradient != gradient);
        if let Some(changer) = changer.filter(|_| round.discarded.is_none())
            && call.interpreter.state::<Entry>().steps.get() <= STEPS_THAT_LOOK
            && self.gradient_is_zero()?
        {
            round.discarded = changer.place;
        }
        round.was_seen |= round.discarded.is_none();
        round.reading = Some(Reading { place: call.site(), value, gradient });
        Ok(())
    }

    fn check_stale(&self, interpreter: &Interpreter) -> Result<()> {
        let is_used = self.is_used();
        let History { round, blamed, .. } = &mut *self.history.borrow_mut();
        let (Some(backward), Some(reading)) = (&round.backward, &round.reading) else {
            return Ok(());
        };
        let is_news = blamed.as_ref().is_none_or(|known| !same_place(known, backward));
        let is_intact = self.parameter.has_grad() && round.discarded.is_none();
        if !(round.is_stale && is_intact && is_used && is_news) {
            return Ok(());
        }
        *blamed = Some(backward.clone());
        let (shape, name) = (self.parameter.shape().to_vec(), self.name(interpreter));
        let finding = LoopFinding::GradientsNotCleared { shape, name };
        say(interpreter, &finding, Some(backward), reading.place.as_ref())
    }

    /// The prompt's name for it: that of the largest model that holds it, or else its own.
    fn name(&self, interpreter: &Interpreter) -> Option<String> {
        let holders = interpreter.variable_names().into_iter().filter_map(|name| {
            let held = match interpreter.get(&name)?.try_cast_result::<Model>() {
                Ok(model) => model.parameters(),
                Err(value) => vec![value.try_cast::<Tensor>()?],
            };
            held.iter().any(|held| held.id() == self.parameter.id()).then_some((held.len(), name))
        });
        holders.max().map(|(_, name)| name)
    }
}

pub(super) fn backward(call: &Call, loss: &Tensor) -> Result<()> {
    check_round(call.interpreter, None)?;
    let reached = Watched::all(&loss.parameters());
    reached.iter().try_for_each(|watched| watched.check_stale(call.interpreter))?;
    let stale = reached.iter().map(Watched::holds_a_used_gradient).collect::<Result<Vec<_>>>()?;
    loss.backward()?;
    for (watched, is_stale) in reached.iter().zip(stale) {
        watched.begin_round(call.site(), is_stale);
    }
    call.interpreter.state::<Reached>().0.replace(reached);
    Ok(())
}

/// Clears the latest gradients, which are not to be trusted.
pub(super) fn forget_latest(interpreter: &Interpreter) {
    for watched in interpreter.state::<Reached>().0.take() {
        watched.parameter.zero_grad();
        watched.history.borrow_mut().round = Round::default();
    }
}

/// `x.grad`
pub fn read_gradient(call: &Call, x: &Tensor) -> Result<Option<Tensor>> {
    let gradient = x.grad()?;
    Watched::all(std::slice::from_ref(x)).iter().try_for_each(|watched| watched.read(call))?;
    Ok(gradient)
}

/// `zero_grad`, in any of its forms.
pub fn clear(call: &Call, parameters: &[Tensor]) -> Result<()> {
    for watched in Watched::all(parameters) {
        watched.check_stale(call.interpreter)?;
        if watched.parameter.has_grad() && !watched.is_used() {
            let round = &mut watched.history.borrow_mut().round;
            round.discarded = round.discarded.take().or_else(|| call.site());
            round.reading = None;
        }
    }
    parameters.iter().for_each(Tensor::zero_grad);
    Ok(())
}

/// `optimizer.step(parameters)`
pub fn step(call: &Call, optimizer: &Optimizer, parameters: &[Tensor]) -> Result<()> {
    let (interpreter, stepped) = (call.interpreter, Watched::all(parameters));
    stepped.iter().try_for_each(|watched| watched.read(call))?;
    let has_nothing = |watched: &Watched| watched.is_discarded() || !watched.parameter.has_grad();
    // One model's leftovers may be cleared while another steps.
    let served_another = (interpreter.state::<Reached>().0.borrow().iter())
        .any(|watched| watched.is_used() && !watched.is_discarded());
    if stepped.iter().all(has_nothing) && !served_another {
        check_discarded(interpreter, &stepped, |_, history| is_habit(history))?;
    }
    optimizer.step(parameters)?;
    stepped.iter().try_for_each(|watched| watched.check_stale(interpreter))
}

pub(super) fn end_entry(interpreter: &Interpreter, error: Option<&anyhow::Error>) -> Result<()> {
    let failure = error.and_then(|error| diagnostics(error).first()?.labels.first().cloned());
    check_round(interpreter, failure.as_ref())
}

/// Looks back on what updates written by hand did with the latest gradients. `failure` is the
/// place of an error that ended the entry, as a missing gradient does in `w -= lr * w.grad`.
fn check_round(interpreter: &Interpreter, failure: Option<&Label>) -> Result<()> {
    let reached = interpreter.state::<Reached>().0.borrow().clone();
    reached.iter().try_for_each(|watched| watched.check_stale(interpreter))?;
    if !reached.iter().all(Watched::is_discarded) {
        return Ok(());
    }
    check_discarded(interpreter, &reached, |watched, history| {
        let failed_there =
            |reading: &Reading| failure.zip(reading.place.as_ref()).is_some_and(same_line);
        let is_skipped = history.was_wasted && !history.round.was_seen;
        watched.is_used() && is_habit(history)
            || is_skipped
            || history.round.reading.as_ref().is_some_and(failed_there)
    })
}

/// A loop that works may throw away the gradients of a bad batch now and then.
fn is_habit(history: &History) -> bool {
    !history.has_moved || history.was_wasted
}

/// Warns of the first gradient that was discarded, then asked for, and is judged to be missed.
fn check_discarded(
    interpreter: &Interpreter,
    parameters: &[Watched],
    is_missed: impl Fn(&Watched, &History) -> bool,
) -> Result<()> {
    for watched in parameters {
        let history = watched.history.borrow();
        if let Round { discarded: Some(cleared), reading: Some(reading), .. } = &history.round
            && is_missed(watched, &history)
        {
            let finding = LoopFinding::GradientsClearedBeforeStep {};
            return say(interpreter, &finding, Some(cleared), reading.place.as_ref());
        }
    }
    Ok(())
}

fn same_line((a, b): (&Label, &Label)) -> bool {
    let line = |label: &Label| label.source.position(label.bytes.start).0;
    Arc::ptr_eq(&a.source, &b.source) && line(a) == line(b)
}
