//! A training step as a list.
//!
//! Launching a small kernel takes longer than running it, and a graph launches many for the price
//! of one. But a graph repeats launches, not the code that chose them. So the step's code runs,
//! its launches are only written down, and the list then finds the graph that equals it. The code
//! is skipped only once it has run without any [effect](effects), since it would then do the same again.
//!
//! Whatever needs a value on the host runs the list so far, and the rest of the step starts another.

use std::hash::Hash;
use std::mem::take;
use std::rc::{Rc, Weak};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::checks::Checks;
use super::graphs::Graphs;
use super::list::{Command, List};
use super::own::Entry;
use super::scratch::Scratch;
use super::{Accelerator, Block};
use crate::system::{catching, effects};

/// Runs the steps of one training run. `Kind` tells apart the steps given to [`Self::repeat`].
pub struct Replayer<Kind> {
    gpu: Rc<Accelerator>,
    pub(super) graphs: Graphs,
    scratch: Scratch,
    checks: Checks,
    /// The list that each kind of step is known to make, and its entry in the journal.
    known: FxHashMap<Kind, (Weak<List>, Option<Entry>)>,
    has_started: bool,
    /// How many steps the run has taken.
    steps: usize,
    /// Whether the last step launched a learner's kernel, and did nothing that a rollback cannot undo.
    wants_journal: bool,
    has_journal: bool,
    has_backups: bool,
    /// How often all blocks had moved when the graphs and the scratch memory were last used.
    moves: u64,
}

/// The step that is being listed.
#[derive(Default)]
pub struct OpenStep {
    list: List,
    pub(super) graphs: Graphs,
    pub(super) checks: Checks,
    /// How many `try` blocks were open when it began. `None` if the host is to check values anyway.
    catching: Option<usize>,
    has_journal: bool,
    /// How many lists it has run.
    lists: usize,
    /// The last of them, if a graph ran it with no change.
    unchanged: Option<Weak<List>>,
}

impl OpenStep {
    /// A `try` around the loop counts too, since the script would go on after it.
    pub(super) fn of_turn(graphs: Graphs, checks: Checks) -> Self {
        Self { graphs, checks, catching: Some(0), ..Self::default() }
    }
}

impl<Kind: Clone + Eq + Hash> Replayer<Kind> {
    pub fn new(gpu: Rc<Accelerator>) -> Self {
        let (graphs, scratch, checks, known) = Default::default();
        let (has_started, wants_journal, has_journal, has_backups) = Default::default();
        let moves = gpu.safety.moves.get();
        gpu.turns.runs.update(|runs| runs + 1);
        Self {
            gpu,
            graphs,
            scratch,
            checks,
            known,
            has_started,
            steps: 0,
            wants_journal,
            has_journal,
            has_backups,
            moves,
        }
    }

    /// For a run that is resumed.
    pub fn after_steps(mut self, steps: usize) -> Self {
        self.steps = steps;
        self
    }

    pub fn has_replayed(&self) -> bool {
        self.graphs.counts.replays > 0
    }

    /// Has the effect of calling `step`, whatever that does. A bad index, or the fault of a learner's
    /// kernel, may be reported only by a later step, or by [`Self::verify`].
    pub fn run(&mut self, step: impl FnOnce() -> Result<()>) -> Result<()> {
        self.begin_step()?;
        self.take_step(step).map(drop)
    }

    /// Like [`Self::run`], for a step that depends only on its `kind`, and that notes its effects on
    /// the host. Once it has had none, it is not called.
    pub fn repeat(
        &mut self,
        kind: &Kind,
        runs_script: bool,
        step: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.begin_step()?;
        if let Some((list, entry)) = self.known.get(kind)
            && self.graphs.run_again(list)?
        {
            self.gpu.write_down_again(entry.clone());
            self.checks.repeat();
            return Ok(());
        }
        let (list, had_effects) = effects::watch(|| self.take_step(step));
        match list?.filter(|_| !had_effects) {
            Some(list) => drop(self.known.insert(kind.clone(), (list, self.gpu.last_entry()))),
            // Steps of other kinds may read what this one has changed.
            None if had_effects || runs_script => self.known.clear(),
            None => {}
        }
        Ok(())
    }

    fn begin_step(&mut self) -> Result<()> {
        self.notice_moves();
        if self.wants_journal && !self.has_journal {
            self.has_backups = true;
            self.has_journal = self.gpu.open_journal(self.steps)?;
            // Only a step that is listed says which blocks it may change.
            self.known.clear();
        }
        self.steps += 1;
        Ok(())
    }

    /// Returns the step's list if that was all of the step, and what a graph held already.
    fn take_step(&mut self, step: impl FnOnce() -> Result<()>) -> Result<Option<Weak<List>>> {
        let launches = self.gpu.safety.launches.get();
        let listed = self.list(step);
        // A variable that a step has bound to a new tensor cannot be bound back.
        self.wants_journal = listed.as_ref().is_ok_and(|listed| listed.is_self_contained)
            && (self.has_journal || self.gpu.safety.launches.get() > launches);
        if !self.wants_journal {
            self.settle()?;
        }
        listed.map(|listed| listed.repeatable)
    }

    /// Waits for the steps so far, if they have checks to report on, and fails if one of those did.
    pub fn verify(&mut self) -> Result<()> {
        self.settle()?;
        self.checks.verify(&self.gpu)
    }

    /// Waits for the learner's kernels so far. If one failed, goes back to an earlier step.
    pub fn settle(&mut self) -> Result<()> {
        if take(&mut self.has_journal) {
            // These hold launches that nothing may repeat without a journal.
            self.known.clear();
            // Going back also undoes what graphs have been given.
            self.gpu.close_journal().inspect_err(|_| self.graphs.clear())?;
        }
        Ok(())
    }

    /// Makes [`Self::repeat`] list its steps again, because something that they read has changed.
    pub fn expect_changes(&mut self) {
        self.known.clear();
    }

    fn list(&mut self, step: impl FnOnce() -> Result<()>) -> Result<Listed> {
        let gpu = &self.gpu;
        let is_first = !std::mem::replace(&mut self.has_started, true);
        // A run within another run's step is just more of that step.
        if gpu.is_listing() {
            return step().map(|()| Listed { repeatable: None, is_self_contained: false });
        }
        if is_first {
            gpu.take_first_step(step)?;
            return Ok(Listed { repeatable: None, is_self_contained: true });
        }
        gpu.open_scratch(take(&mut self.scratch));
        let (graphs, checks) = (take(&mut self.graphs), take(&mut self.checks));
        let (catching, has_journal) = (Some(catching::depth()), self.has_journal);
        gpu.step.replace(Some(OpenStep {
            graphs,
            checks,
            catching,
            has_journal,
            ..OpenStep::default()
        }));
        // What a step did before it failed still counts, as it does without a list.
        let (result, launched) = (step(), gpu.flush());
        let OpenStep { graphs, checks, lists, unchanged, .. } = gpu.step.take().unwrap_or_default();
        let (mut scratch, is_self_contained) = gpu.close_scratch();
        gpu.reclaim(&mut scratch);
        (self.graphs, self.scratch, self.moves) = (graphs, scratch, gpu.safety.moves.get());
        self.checks = checks;
        if take(&mut self.scratch.has_shrunk) {
            self.graphs.clear();
        }
        launched.and(result)?;
        Ok(Listed {
            repeatable: unchanged.filter(|_| lists == 1 && is_self_contained),
            is_self_contained,
        })
    }
}

struct Listed {
    /// The step's list, if that was all of the step, and what a graph held already.
    repeatable: Option<Weak<List>>,
    /// Whether it left just the blocks that it found.
    is_self_contained: bool,
}

impl<Kind> Replayer<Kind> {
    /// Forgets addresses that have gone with a worker.
    fn notice_moves(&mut self) {
        let moves = self.gpu.safety.moves.get();
        if std::mem::replace(&mut self.moves, moves) != moves {
            self.scratch = Scratch::default();
            self.graphs.clear();
        }
    }
}

impl<Kind> Drop for Replayer<Kind> {
    fn drop(&mut self) {
        self.gpu.turns.runs.update(|runs| runs - 1);
        if self.has_journal {
            self.gpu.close_journal().ok();
        }
        if self.has_backups {
            self.gpu.drop_backups();
        }
        self.notice_moves();
        self.gpu.dissolve(&mut self.scratch);
    }
}

impl Accelerator {
    pub(super) fn is_listing(&self) -> bool {
        self.step.borrow().is_some()
    }

    /// Whether a step of `train` is open, other than its first.
    pub fn is_listing_for_train(&self) -> bool {
        !self.is_in_turn()
            && self.step.borrow().as_ref().is_some_and(|step| step.catching.is_some())
    }

    /// A run's first step is listed only so that its kernels can be compiled together. It makes what
    /// lasts, such as the optimizer's figures, so its blocks stay where they are.
    fn take_first_step(self: &Rc<Self>, step: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut scratch = Scratch::default();
        scratch.is_pooled = true;
        self.open_scratch(scratch);
        self.step.replace(Some(OpenStep::default()));
        let (result, launched) = (step(), self.flush());
        self.step.take();
        self.dissolve(&mut self.close_scratch().0);
        launched.and(result)
    }

    /// Runs a command, or lists it if a step is open.
    pub(super) fn submit(self: &Rc<Self>, command: Command) -> Result<()> {
        let is_full = match &mut *self.step.borrow_mut() {
            Some(OpenStep { list, .. }) => {
                list.push(command);
                list.is_full()
            }
            None => {
                self.load(command.kernel())?;
                return self.run_now(command);
            }
        };
        if is_full { self.flush() } else { Ok(()) }
    }

    /// Launches all that has been listed.
    pub(super) fn flush(self: &Rc<Self>) -> Result<()> {
        let Some(step) = &mut *self.step.borrow_mut() else { return Ok(()) };
        if self.scratch_has_shrunk() {
            step.graphs.clear();
        }
        step.lists += 1;
        let list = Rc::new(take(&mut step.list));
        let loaded = self.load(list.commands().iter().filter_map(Command::kernel));
        if loaded.is_ok() {
            self.write_down(&list)?;
        }
        let ran = loaded.and_then(|()| step.graphs.run(self, list));
        step.unchanged = ran.inspect_err(|_| self.turns.is_spoiled.set(self.is_in_turn()))?;
        self.release_retired();
        Ok(())
    }

    /// Whether values are to be checked by a kernel, and not read back. A script that has opened a
    /// `try` within the step must get its error there and then.
    pub fn defers_checks(&self) -> bool {
        self.step.borrow().as_ref().is_some_and(|step| step.catching == Some(catching::depth()))
    }

    /// Whether a learner's launch may join the open step's list, and report a fault later.
    pub fn lists_own_launches(&self) -> bool {
        self.defers_checks() && self.step.borrow().as_ref().is_some_and(|step| step.has_journal)
    }

    /// [`Checks::add`] for the open step, for which [`Self::defers_checks`] must hold.
    pub fn defer_check(
        self: &Rc<Self>,
        identity: impl Hash,
        complaint: impl Fn(f64) -> anyhow::Error + 'static,
    ) -> Result<(Rc<Block>, u64)> {
        self.with_checks(|checks| checks.add(self, identity, complaint))
            .context("no step is open")?
    }

    /// What a kernel that changes a model takes, to know whether an index of `train`'s was bad.
    pub fn fault(self: &Rc<Self>) -> Result<Option<Rc<Block>>> {
        let is_needed = self.is_listing_for_train();
        is_needed.then(|| self.with_checks(|checks| checks.fault(self))).flatten().transpose()
    }

    pub(super) fn verify_checks(&self) -> Result<()> {
        self.with_checks(|checks| checks.verify(self)).unwrap_or(Ok(()))
    }

    /// `None` unless a step is open.
    pub(super) fn with_checks<T>(&self, work: impl FnOnce(&mut Checks) -> T) -> Option<T> {
        self.step.borrow_mut().as_mut().map(|step| work(&mut step.checks))
    }
}
