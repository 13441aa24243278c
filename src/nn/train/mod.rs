//! The training loop.

mod checkpoint;
mod epoch;
mod plan;
mod run;

use std::time::Instant;

use anyhow::{Result, ensure};

pub use plan::Plan;
pub use run::{Epoch, Run};

use super::Model;
use super::evaluate::score;
use super::feed::Feed;
use super::objective::Judge;
use crate::data::Split;
use crate::report::{Progress, Report, Sink};
use crate::tensor::batch::MAX_COUNT;
use crate::tensor::{Device, Tensor, random};
use epoch::Trainer;

/// Trains `model` on `data`, showing progress as it goes. If it is interrupted, the model keeps
/// what it has learned so far.
pub fn train(model: &Model, data: &Split, plan: &Plan, sink: &dyn Sink) -> Result<Run> {
    let result = run_epochs(model, data, plan, sink);
    sink.show(Report::Progress(Progress::Finished))?;
    result
}

fn run_epochs(model: &Model, data: &Split, plan: &Plan, sink: &dyn Sink) -> Result<Run> {
    let started = Instant::now();
    plan.check()?;
    let steps_an_epoch = data.len.div_ceil(plan.batch).min(plan.batches.unwrap_or(usize::MAX));
    let steps = steps_an_epoch.saturating_mul(plan.epochs);
    ensure!(steps <= MAX_COUNT, "a run has at most {MAX_COUNT} steps, and this one has {steps}");

    let mut run = Run::new(&plan.name, steps_an_epoch, random::next_key());
    if let Some(path) = plan.checkpoint.as_ref().filter(|path| plan.resume && path.exists()) {
        run = checkpoint::resume(path, model, data, plan, steps_an_epoch)?;
    }
    run.device = Device::current().name().into();
    let mut trainer = Trainer::new(model, data, plan, &run, started)?;
    let validation = plan.validation.as_ref().filter(|split| split.len > 0);
    let examiner = validation
        .map(|split| anyhow::Ok((Judge::new(&plan.objective, model, split), Feed::new(split)?)));
    let examiner = examiner.transpose()?;
    ensure!(
        plan.patience.is_none() || examiner.is_some(),
        "patience watches the validation loss, so it needs the option `validation` too"
    );

    let mut best: Vec<(Tensor, Tensor)> = Vec::new();
    while run.epochs.len() < plan.epochs && !trainer.is_out_of_time() {
        let mut epoch = trainer.epoch(&mut run, sink)?;
        epoch.validation = examiner.as_ref().map(|(judge, feed)| score(judge, feed)).transpose()?;
        run.epochs.push(epoch);
        run.replayed |= trainer.is_replaying();
        if let Some(path) = &plan.checkpoint {
            checkpoint::save(path, model, plan, &run)?;
        }
        if let Some(after_epoch) = &plan.after_epoch {
            after_epoch(&run)?;
            // It may have changed the learning rate, or anything else that a recording has fixed.
            trainer.forget_recordings();
        }
        let Some(patience) = plan.patience else { continue };
        let since_best = run.epochs.len() - run.best_epoch().unwrap_or(0);
        if since_best == 0 {
            let copy = |(_, tensor): (String, Tensor)| Ok((tensor.duplicate()?, tensor));
            best = model.state().into_iter().map(copy).collect::<Result<_>>()?;
        } else if since_best >= patience {
            break;
        }
    }
    best.iter().try_for_each(|(copy, tensor)| tensor.assign(copy))?;
    Ok(run)
}
