//! Saving a run between epochs, and taking it up again exactly where it stopped.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::best::Best;
use super::{Plan, Run};
use crate::data::Split;
use crate::nn::Model;
use crate::nn::feed::Feed;
use crate::nn::objective::Judge;
use crate::nn::saved::{BEST, RUN, Saved, check_name};
use crate::report::{Report, Sink};
use crate::system::files;
use crate::tensor::Tensor;

/// Before a run that starts afresh: keeps a copy of what its checkpoints will replace.
pub fn make_room(path: &Path, sink: &dyn Sink) -> Result<()> {
    check_name(path)?;
    let Some(kept) = files::keep(path)? else { return Ok(()) };
    sink.show(Report::Note(format!("This run starts afresh, as it has no `resume: true`. {kept}")))
}

pub fn save(path: &Path, model: &Model, plan: &Plan, run: &Run, best: &Best) -> Result<()> {
    let mut saved = Saved::of_model(model, Some(&plan.optimizer))?;
    saved.add(BEST, &best.0)?;
    saved.notes.insert(RUN.into(), serde_json::to_string(run)?);
    saved.write(path)
}

pub fn resume(
    path: &Path,
    model: &Model,
    data: &Split,
    plan: &Plan,
    steps_an_epoch: usize,
) -> Result<(Run, Best)> {
    let (mut saved, shown) = (Saved::read(path)?, path.display());
    let note =
        saved.notes.get(RUN).with_context(|| format!("{shown} is a model, not a checkpoint"))?;
    let mut run: Run =
        serde_json::from_str(note).with_context(|| format!("the run in {shown} is damaged"))?;
    ensure!(
        run.steps_an_epoch == steps_an_epoch,
        "{shown} comes from a run with {} steps an epoch, and this one has {steps_an_epoch}\n\
         help: give the same data and `batch`, or leave out `resume` to start again",
        run.steps_an_epoch
    );
    // A function's tensors can be matched by their order only once it has run.
    let feed = Feed::new(data)?;
    let first = feed.batch(&feed.tour(1, None).batches[0], &Tensor::zeros(&[1])?, None)?;
    Judge::new(&plan.objective, model, &[data]).judge(&first, false)?;
    saved.restore_training(model, &plan.optimizer)?;

    let mut best = Best::default();
    if plan.patience.is_some() && saved.has_any(BEST) {
        best = Best::copy_of(model)?;
        best.0.retain(|(name, _)| saved.has_any(&format!("{BEST}{name}")));
        saved.restore_part(BEST, &best.0)?;
    }
    if run.epochs.len() <= plan.epochs {
        run.reopen_unfinished_epoch();
    }
    Ok((run, best))
}
