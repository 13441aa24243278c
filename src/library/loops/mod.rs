//! Watching training loops that are written by hand, for the mistakes that let them run and learn
//! nothing. The library's functions tell this module what a script does, and it warns.
//! `turns` hands such loops to the GPU back end, which makes them fast.

mod dropout;
mod finding;
mod gradients;
mod losses;
#[cfg(test)]
mod tests;
mod turns;
#[cfg(test)]
mod turns_tests;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use anyhow::Result;

pub use dropout::{set_training, watch_dropout, watch_output};
pub use gradients::{clear, read_gradient, step};
pub use losses::{check_scores, note_broadcast, note_site};

use crate::language::{Call, Interpreter, Library};
use crate::report::{Finding, Label, Report};
use crate::tensor::{Device, Tensor};
use finding::LoopFinding;

/// Reading a loss makes the host wait for a GPU, so there it is read only at one step in this many.
const GPU_STEPS_BETWEEN_LOOKS: u64 = 100;

/// What is known of the entry that is running.
#[derive(Default)]
struct Entry {
    /// Its calls of `backward`.
    steps: Cell<u64>,
    has_diverged: Cell<bool>,
}

/// The findings that have been shown, by code and place.
#[derive(Default)]
struct Said(RefCell<Vec<(String, Label)>>);

pub fn register(library: &mut Library) {
    library.on_loop(turns::begin_loop);
    library.after_entry(|interpreter, error| {
        let entry = interpreter.state::<Entry>();
        let took_steps = entry.steps.take() > 0;
        entry.has_diverged.take();
        gradients::end_entry(interpreter, error)?;
        dropout::end_entry(interpreter, took_steps)
    });
}

/// `loss.backward()`
pub fn backward(call: &Call, loss: &Tensor) -> Result<()> {
    // A lesson may show a mistake on purpose.
    let is_watched = !call.interpreter.is_sandboxed();
    let pass = || if is_watched { gradients::backward(call, loss) } else { loss.backward() };
    match Device::current() {
        Device::Cpu => pass()?,
        Device::Cuda(gpu) => gpu.differentiate(pass)?,
    }
    if !is_watched {
        return Ok(());
    }
    call.interpreter.state::<Entry>().steps.update(|steps| steps + 1);
    dropout::trained_on(call.interpreter, loss);
    losses::check(call, loss)?;
    check_finite(call, loss)
}

fn check_finite(call: &Call, loss: &Tensor) -> Result<()> {
    let entry = call.interpreter.state::<Entry>();
    let (step, on_gpu) = (entry.steps.get(), loss.device().is_gpu());
    if entry.has_diverged.get() || on_gpu && !step.is_multiple_of(GPU_STEPS_BETWEEN_LOOKS) {
        return Ok(());
    }
    let value = loss.item()?;
    if value.is_finite() {
        return Ok(());
    }
    entry.has_diverged.set(true);
    let finding = LoopFinding::LossNotFinite { value: value.to_string(), step, is_exact: !on_gpu };
    let mut diagnostic = finding.diagnostic();
    diagnostic.labels.extend(call.site());
    call.show(Report::Diagnostic(diagnostic))
}

/// Shows a finding at a place, and perhaps a related one, unless it has been shown at either before.
fn say(
    interpreter: &Interpreter,
    finding: &LoopFinding,
    place: Option<&Label>,
    related: Option<&Label>,
) -> Result<()> {
    let Some(place) = place else { return Ok(()) };
    let (said, mut diagnostic) = (interpreter.state::<Said>(), finding.diagnostic());
    let places = || [place].into_iter().chain(related);
    let is_repeat = |(code, earlier): &(String, Label)| {
        *code == diagnostic.code && places().any(|place| same_place(earlier, place))
    };
    if interpreter.is_sandboxed() || said.0.borrow().iter().any(is_repeat) {
        return Ok(());
    }
    said.0.borrow_mut().extend(places().map(|place| (diagnostic.code.clone(), place.clone())));
    let places = [Some(place), related.filter(|related| !same_place(related, place))];
    let labels = places.into_iter().zip(finding.captions()).filter_map(|(place, caption)| {
        Some(Label { message: caption.to_owned(), ..place?.clone() })
    });
    diagnostic.labels.extend(labels);
    interpreter.show(Report::Diagnostic(diagnostic))
}

fn same_place(a: &Label, b: &Label) -> bool {
    Arc::ptr_eq(&a.source, &b.source) && a.bytes == b.bytes
}
