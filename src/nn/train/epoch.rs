//! One epoch, and the step that it repeats.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::{Epoch, Plan, Run};
use crate::data::Split;
use crate::nn::Model;
use crate::nn::feed::{BatchShape, Feed, Tour};
use crate::nn::objective::Judge;
use crate::report::{Progress, Report, Sink};
use crate::system::interrupt;
use crate::tensor::gpu::Replayer;
use crate::tensor::{Clock, Device, Tensor, precision, random};

/// How often to read the losses back. Each look makes the host wait for the device.
const LOOK_EVERY: Duration = Duration::from_millis(50);
const LOOK_AT_LEAST_EVERY: Duration = Duration::from_millis(250);

pub struct Trainer<'a> {
    step: Step<'a>,
    /// `None` on the CPU, and with `replay: false`.
    replayer: Option<Replayer<BatchShape>>,
    runs_script: bool,
    /// In the whole run.
    steps: usize,
    started: Instant,
    /// How many steps fit between two looks, going by the last stretch.
    stride: usize,
    /// The next epoch's, if it was drawn while the device was busy.
    next_tour: Option<Tour>,
}

/// Everything that a step reads. What `train` changes from step to step is in tensors, on the device.
struct Step<'a> {
    plan: &'a Plan,
    feed: Feed,
    judge: &'a Judge,
    clock: Clock,
    order: Tensor,
    key: u64,
    /// The parameters that the last step took as bf16.
    narrowed: RefCell<Vec<Tensor>>,
}

impl Step<'_> {
    fn tour(&self, epoch: usize) -> Tour {
        let key = self.plan.shuffle.then_some(self.key.wrapping_add(epoch as u64));
        self.feed.tour(self.plan.batch, key)
    }

    /// `planned` and `factor` both scale the learning rate. The clock knows the first already.
    fn run(&self, shape: &BatchShape, planned: f32, factor: f32) -> Result<()> {
        let Self { plan, clock, .. } = self;
        let _narrow_copies = precision::narrow_all(&self.narrowed.borrow())?;
        let batch = self.feed.batch(shape, &self.order, Some(&clock.cursor))?;
        let loss = random::in_step(self.key, &clock.step, || self.judge.judge(&batch, true))?.loss;
        let parameters = loss.parameters();
        ensure!(
            !parameters.is_empty(),
            "this model has nothing to learn: it uses no parameter, or all are frozen"
        );
        parameters.iter().for_each(Tensor::zero_grad);
        self.narrowed
            .replace(parameters.iter().filter(|own| own.was_narrowed()).cloned().collect());

        // Without its graph, nothing is left that reads what the rest of the step changes.
        let result = loss.backward_to_parameters().and_then(|loss| {
            clock.tick(&loss, shape.rows, factor)?;
            plan.optimizer.update(&parameters, Some(&clock.rate), plan.clip, planned * factor)
        });
        parameters.iter().for_each(Tensor::zero_grad);
        result
    }
}

/// The mean loss of an epoch so far, in which a short batch counts for less.
#[derive(Default)]
struct Tally {
    total: f64,
    rows: usize,
}

impl Tally {
    fn add(&mut self, batches: &[BatchShape], losses: &[f32]) {
        for (shape, &loss) in batches.iter().zip(losses) {
            self.total += f64::from(loss) * shape.rows as f64;
            self.rows += shape.rows;
        }
    }

    fn mean(&self) -> f32 {
        (self.total / self.rows as f64) as f32
    }
}

impl<'a> Trainer<'a> {
    pub fn new(
        model: &Model,
        judge: &'a Judge,
        data: &Split,
        plan: &'a Plan,
        run: &Run,
        started: Instant,
    ) -> Result<Self> {
        if let Device::Cuda(gpu) = Device::current() {
            gpu.interrupt_turns()?;
        }
        let steps = plan.epochs * run.steps_an_epoch;
        let clock = Clock::new(&plan.schedule.planned(steps))?;
        let taken = run.epochs.len() * run.steps_an_epoch + run.head_start;
        clock.step.copy_from(&[taken as f32])?;
        let feed = Feed::new(data)?;
        let step = Step {
            plan,
            feed,
            judge,
            clock,
            order: Tensor::empty(&[data.len])?,
            key: run.key,
            narrowed: RefCell::default(),
        };
        let replayer = match Device::current() {
            Device::Cuda(gpu) if plan.replay => Some(Replayer::new(gpu).after_steps(taken)),
            _ => None,
        };
        let runs_script = plan.runs_script(model);
        Ok(Self { step, replayer, runs_script, steps, started, stride: 1, next_tour: None })
    }

    pub fn is_replaying(&self) -> bool {
        self.replayer.as_ref().is_some_and(Replayer::has_replayed)
    }

    /// To be called when the learner's code has run between steps.
    pub fn expect_changes(&mut self) {
        if let Some(replayer) = &mut self.replayer {
            replayer.expect_changes();
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.step.plan.seconds.is_some_and(|limit| self.started.elapsed().as_secs_f64() >= limit)
    }

    /// Trains for one epoch, adding each step's loss to `run`.
    pub fn epoch(&mut self, run: &mut Run, sink: &dyn Sink) -> Result<Epoch> {
        let (started, plan, number) = (Instant::now(), self.step.plan, run.epochs.len());
        let tour = self.next_tour.take().unwrap_or_else(|| self.step.tour(number));
        let batches = &tour.batches[..run.steps_an_epoch];
        let (first_step, head_start) =
            (number * batches.len(), std::mem::take(&mut run.head_start));
        let mut tally = Tally::default();
        tally.add(batches, &run.losses[run.losses.len() - head_start..]);
        self.step.order.copy_from(&tour.order)?;
        self.step.clock.cursor.assign(&Tensor::scalar(tally.rows as f32)?)?;

        let mut done = head_start;
        while done < batches.len() && (done == 0 || !self.is_out_of_time()) {
            let stretch = &batches[done..batches.len().min(done + self.stride)];
            let is_last = done + stretch.len() == batches.len() && number + 1 < plan.epochs;
            let next_epoch = is_last.then_some(number + 1);
            let losses = self.stretch(stretch, first_step + done, next_epoch)?;
            tally.add(stretch, &losses);
            run.losses.extend(&losses);
            done += stretch.len();
            let name = if plan.name.is_empty() { "training" } else { &plan.name };
            sink.show(Report::Progress(Progress::At {
                task: name.into(),
                done: (first_step + done) as u64,
                total: (plan.epochs * batches.len()) as u64,
                detail: format!("epoch {}/{}, loss {:.4}", number + 1, plan.epochs, tally.mean()),
            }))?;
        }
        Ok(Epoch { loss: tally.mean(), seconds: started.elapsed().as_secs_f64(), validation: None })
    }

    /// Takes some steps without waiting for the device, then returns their losses.
    fn stretch(
        &mut self,
        batches: &[BatchShape],
        first_step: usize,
        next_epoch: Option<usize>,
    ) -> Result<Vec<f32>> {
        let (started, mut first_launch) = (Instant::now(), None);
        let taken = (first_step..).zip(batches).try_for_each(|(number, shape)| {
            interrupt::check()?;
            self.take_step(number, shape)?;
            first_launch.get_or_insert_with(|| started.elapsed());
            anyhow::Ok(())
        });
        self.next_tour = next_epoch.map(|number| self.step.tour(number));
        // A learner's kernel may have failed before whatever stopped these steps.
        self.replayer.as_mut().map_or(Ok(()), Replayer::settle).and(taken)?;
        self.replayer.as_mut().map_or(Ok(()), Replayer::verify)?;
        let losses = self.step.clock.losses.narrow(0, first_step, batches.len())?.to_vec()?;
        if let Some(bad) = losses.iter().position(|loss| !loss.is_finite()) {
            let step = first_step + bad + 1;
            bail!("the loss became {} at step {step}\nhelp: {}", losses[bad], self.advice(step));
        }
        let wanted = self.time_between_looks(first_launch.unwrap_or_default());
        let fitting = wanted.div_duration_f64(started.elapsed()) * batches.len() as f64;
        self.stride = (fitting as usize).clamp(1, self.stride.saturating_mul(4).min(1 << 16));
        Ok(losses)
    }

    /// After a look, a GPU stands idle until the host has listed the next step. That wait should be
    /// a hundredth of the time.
    fn time_between_looks(&self, idle: Duration) -> Duration {
        let idle = if self.replayer.is_some() { idle } else { Duration::ZERO };
        let wanted = (100 * idle).clamp(LOOK_EVERY, LOOK_AT_LEAST_EVERY);
        let left = |limit: f64| (limit - self.started.elapsed().as_secs_f64()).max(0.0);
        let left = self.step.plan.seconds.map_or(f64::INFINITY, left);
        Duration::from_secs_f64(left.min(wanted.as_secs_f64()))
    }

    /// What to try about a loss that stopped being a number at this step, counted from 1.
    fn advice(&self, step: usize) -> String {
        if let Some(row) = self.step.feed.first_not_finite() {
            return format!(
                "training example {row} holds a NaN or an infinity; mend the data, then make the \
                 model afresh"
            );
        }
        String::from(if step == 1 {
            "nothing had been learned yet, so look for a NaN that an earlier run left in the \
             weights, or for a log or a division of zero"
        } else {
            "make the model afresh, then lower the learning rate, standardize the inputs, or clip \
             the gradients with #{clip: 1.0}"
        })
    }

    fn take_step(&mut self, number: usize, shape: &BatchShape) -> Result<()> {
        let plan = self.step.plan;
        let factor = plan.schedule.ask(number, self.steps)?;
        let planned = plan.schedule.planned_at(number, self.steps);
        let step = || plan.scope(|| self.step.run(shape, planned, factor));
        match &mut self.replayer {
            Some(replayer) if plan.tells_script_the_step() => replayer.run(step),
            Some(replayer) => replayer.repeat(shape, self.runs_script, step),
            None => step(),
        }
    }
}
