//! The turns of a loop written by hand, as steps.
//!
//! Once a turn of a script's loop has called `backward`, each later one is [listed](super::replay).
//! What a turn makes mostly outlives it: `loss` holds the whole graph behind it until the next turn
//! replaces it. So turns alternate between two scratch memories, and only what is still alive when
//! its memory is due again is copied out.

use std::cell::{Cell, RefCell, RefMut};
use std::mem::{replace, take};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::checks::{Checks, Locate};
use super::graphs::Graphs;
use super::replay::OpenStep;
use super::scratch::Scratch;
use super::{Accelerator, Block};
use crate::tensor::profile;

/// What the running loops share. It lasts until the outermost of them ends.
#[derive(Default)]
pub struct Turns {
    loops: Cell<usize>,
    /// How many runs of `train` are under way. A loop within one is part of its step.
    pub runs: Cell<usize>,
    /// By the loop's place in the script, so that an inner loop is known when it starts again.
    roles: RefCell<FxHashMap<usize, Role>>,
    kept: RefCell<Kept>,
    is_open: Cell<bool>,
    /// The number of the open turn's first block.
    first_block: Cell<u64>,
    /// Whether the innermost running turn has called `backward`.
    has_differentiated: Cell<bool>,
    interruptions: Cell<u64>,
    /// Set when some listed work has failed, or was given a bad index.
    pub is_spoiled: Cell<bool>,
}

#[derive(Default)]
struct Kept {
    graphs: Graphs,
    checks: Checks,
    /// The first is the next turn's.
    scratches: [Scratch; 2],
    /// How often all blocks had moved when those were last used.
    moves: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Unknown,
    Trains,
    /// It has done something that cannot be listed.
    Unfit,
}

/// A script's loop, while it runs.
pub struct ScriptLoop {
    gpu: Rc<Accelerator>,
    place: usize,
    role: Role,
    locate: Locate,
}

impl ScriptLoop {
    /// `place` is a number that tells this loop from the script's others.
    pub fn new(gpu: Rc<Accelerator>, place: usize, locate: Locate) -> Self {
        gpu.turns.loops.update(|loops| loops + 1);
        let role = gpu.turns.roles.borrow().get(&place).copied().unwrap_or_default();
        Self { gpu, place, role, locate }
    }

    /// Has the effect of calling `body`. An error is that of some work which `body` asked for.
    pub fn turn(&mut self, body: impl FnOnce()) -> Result<()> {
        let (gpu, turns) = (&self.gpu, &self.gpu.turns);
        let (outer, interruptions) = (turns.has_differentiated.take(), turns.interruptions.get());
        let is_listed = self.role == Role::Trains && gpu.open_turn(&self.locate);
        let ran = catch_unwind(AssertUnwindSafe(body));
        let closed = if is_listed { gpu.close_turn() } else { Ok(()) };
        ran.unwrap_or_else(|panic| resume_unwind(panic));

        let role = match (self.role, turns.has_differentiated.replace(outer)) {
            _ if turns.interruptions.get() != interruptions => Role::Unfit,
            (Role::Unknown, true) => Role::Trains,
            (role, _) => role,
        };
        if replace(&mut self.role, role) != role {
            turns.roles.borrow_mut().insert(self.place, role);
        }
        closed
    }

    /// Whether, since this was last asked, tensors were made that do not hold what they should.
    pub fn has_spoiled(&self) -> bool {
        self.gpu.turns.is_spoiled.take()
    }
}

impl Drop for ScriptLoop {
    fn drop(&mut self) {
        let turns = &self.gpu.turns;
        turns.loops.update(|loops| loops - 1);
        if turns.loops.get() == 0 {
            turns.roles.take();
            self.gpu.forget_turns();
        }
    }
}

impl Accelerator {
    /// Does a script's `backward`. In a listed turn, the card checks the indices so far meanwhile,
    /// so a bad one is reported before any weight has moved, and the host seldom waits for that.
    pub fn differentiate(self: &Rc<Self>, pass: impl FnOnce() -> Result<()>) -> Result<()> {
        self.turns.has_differentiated.set(true);
        let due = self.with_checks(|checks| checks.due()).flatten();
        let Some(due) = due.filter(|_| self.is_in_turn()) else { return pass() };
        self.flush()?;
        let passed = pass();
        self.with_checks(|checks| checks.verify_up_to(due, self)).unwrap_or(Ok(())).and(passed)
    }

    /// Keeps what a bad index gives out of a block that is older than the open turn, such as a batch
    /// norm's statistics.
    pub fn check_before_changing(self: &Rc<Self>, block: &Block) -> Result<()> {
        let is_older = self.is_in_turn() && block.number < self.turns.first_block.get();
        if is_older && self.with_checks(|checks| checks.due()).flatten().is_some() {
            self.flush()?;
            self.verify_checks()?;
        }
        Ok(())
    }

    /// Runs what a turn has listed, and gives the loops' memory back. No running loop that this is
    /// part of is listed again. Says whether there was any memory.
    pub fn interrupt_turns(self: &Rc<Self>) -> Result<bool> {
        // Running a list needs memory too, but can do without it.
        if self.turns.loops.get() == 0 || self.step.try_borrow_mut().is_err() {
            return Ok(false);
        }
        self.turns.interruptions.update(|count| count + 1);
        let (closed, had_memory) = (self.close_turn(), self.forget_turns());
        closed.map(|()| had_memory)
    }

    pub(super) fn is_in_turn(&self) -> bool {
        self.turns.is_open.get()
    }

    /// Says whether it could. A turn within a listed one is just more of that.
    fn open_turn(&self, locate: &Locate) -> bool {
        if self.turns.runs.get() > 0 || self.is_listing() || profile::card().is_some() {
            return false;
        }
        let Kept { graphs, checks, scratches: [scratch, _], .. } = &mut *self.kept();
        self.reclaim(scratch);
        scratch.is_pooled = true;
        self.open_scratch(take(scratch));
        checks.locate = Some(locate.clone());
        self.step.replace(Some(OpenStep::of_turn(take(graphs), take(checks))));
        self.turns.is_open.set(true);
        self.turns.first_block.set(self.next_block_number());
        true
    }

    /// No block moves, so this may come in the middle of an operation.
    fn close_turn(self: &Rc<Self>) -> Result<()> {
        if !self.turns.is_open.take() {
            return Ok(());
        }
        let result = self.flush().and_then(|()| self.verify_checks());
        self.turns.is_spoiled.update(|is_spoiled| is_spoiled || result.is_err());
        let OpenStep { graphs, checks, .. } = self.step.take().unwrap_or_default();
        let (scratch, _) = self.close_scratch();
        let mut kept = self.kept();
        let is_in_use = !scratch.lent.is_empty();
        (kept.graphs, kept.checks, kept.scratches[0]) = (graphs, checks, scratch);
        if is_in_use {
            kept.scratches.swap(0, 1);
        }
        result
    }

    /// Says whether they had any memory.
    fn forget_turns(&self) -> bool {
        let Kept { graphs, checks, scratches, .. } = &mut *self.kept();
        let had_memory = scratches.iter().any(|scratch| !scratch.is_empty());
        graphs.reset();
        take(checks);
        take(scratches).iter_mut().for_each(|scratch| self.dissolve(scratch));
        had_memory
    }

    /// Without the addresses that have gone with a worker.
    fn kept(&self) -> RefMut<'_, Kept> {
        let (mut kept, moves) = (self.turns.kept.borrow_mut(), self.safety.moves.get());
        if replace(&mut kept.moves, moves) != moves {
            kept.scratches = Default::default();
            kept.graphs.clear();
        }
        kept
    }

    /// What has become of all turns' lists so far.
    #[cfg(test)]
    pub fn turn_counts(&self) -> super::graphs::Counts {
        self.kept().graphs.counts
    }
}
