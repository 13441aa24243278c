//! A learner's kernel on a card. It is a launch like any other, except that it may fail.
//!
//! | Module | When | What a failure leaves |
//! | --- | --- | --- |
//! | `guarded` | The launch is waited for | Every tensor as it was before the launch |
//! | `rollback` | It is an entry in a training step's list | Every tensor as at a recent step |
//!
//! Both run it in the `worker`, and both keep what they may need in a `backup`.

mod backup;
mod guarded;
mod rollback;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use anyhow::{Context, Result};

pub(super) use backup::Backup;
pub use guarded::{Effect, Finished};
pub(super) use rollback::Entry;
pub use rollback::MOST_EXPLAINED_BYTES;

use super::list::{Command, Launch};
use super::worker::Supervisor;
use super::{Accelerator, Block, Definition, KernelId};
use crate::cuda::{Arg, LaunchShape};

/// What an accelerator keeps for learners' kernels.
#[derive(Default)]
pub struct Safety {
    /// `None` on the simulator, where a learner's kernel gets a machine of its own.
    pub supervisor: Option<Supervisor>,
    /// How many of their launches there have been.
    pub launches: Cell<u64>,
    /// How often all blocks have moved, with the memory that a worker owned.
    pub moves: Cell<u64>,
    fences: RefCell<Vec<guarded::Fence>>,
    journal: RefCell<Option<rollback::Journal>>,
    /// Set while a fault is someone's to deal with.
    is_guarded: Cell<bool>,
}

impl Safety {
    pub fn new(supervisor: Option<Supervisor>) -> Self {
        Self { supervisor, ..Self::default() }
    }
}

/// A learner's kernel, loaded in the worker until this is dropped.
pub struct OwnKernel {
    id: KernelId,
    owner: Weak<Accelerator>,
}

impl Drop for OwnKernel {
    fn drop(&mut self) {
        self.owner.upgrade().inspect(|owner| owner.launcher.unload(self.id));
    }
}

pub struct OwnLaunch<'a> {
    pub kernel: &'a OwnKernel,
    pub shape: LaunchShape,
    /// The memory that its pointers point into.
    pub spans: Vec<Span>,
    /// Its arguments, given the address of each span.
    pub args: &'a dyn Fn(&[u64]) -> Vec<Arg>,
}

pub struct Span {
    pub block: Rc<Block>,
    pub bytes: Range<usize>,
    pub is_written: bool,
    /// The size of an element, if the launch is to tell its [`Effect`] on them.
    pub inspect: Option<usize>,
}

impl Span {
    fn address(&self) -> u64 {
        let block = &self.block;
        self.bytes.start as u64
            + if self.is_written { block.address() } else { block.address_to_read() }
    }
}

impl OwnLaunch<'_> {
    fn at(&self, addresses: &[u64]) -> Launch {
        Launch { kernel: self.kernel.id, shape: self.shape, args: (self.args)(addresses) }
    }
}

impl Accelerator {
    fn supervisor(&self) -> Result<&Supervisor> {
        self.safety.supervisor.as_ref().context("this device has no worker")
    }

    /// The first call moves all launches to the worker.
    pub fn load_own(self: &Rc<Self>, definition: &Definition) -> Result<OwnKernel> {
        self.revive()?;
        self.interrupt_turns()?;
        let supervisor = self.supervisor()?;
        if !supervisor.is_isolated() {
            self.synchronize()?;
            // The worker needs room for a context of its own.
            self.release_idle();
            self.back_up_if_resident()?;
            supervisor.isolate()?;
            if !supervisor.shares_memory() {
                self.restore(u64::MAX)?;
            }
        }
        Ok(OwnKernel { id: self.load_untrusted(definition)?, owner: Rc::downgrade(self) })
    }

    /// Sets a `__constant__` or `__device__` variable for later launches.
    pub fn set_variable(
        self: &Rc<Self>,
        kernel: &OwnKernel,
        name: &str,
        bytes: &[u8],
    ) -> Result<()> {
        self.revive()?;
        self.flush()?;
        self.launcher.set_variable(kernel.id, name, bytes)
    }

    /// Empty if the compiler has dropped the variable.
    pub fn variable(&self, kernel: &OwnKernel, name: &str) -> Result<Vec<u8>> {
        self.launcher.variable(kernel.id, name)
    }

    /// Replaces a worker that has ended with no launch of a learner's to blame.
    pub(super) fn revive(&self) -> Result<()> {
        let Some(supervisor) = &self.safety.supervisor else { return Ok(()) };
        if self.safety.is_guarded.get() || supervisor.fault().is_none() {
            return Ok(());
        }
        supervisor.restart();
        if supervisor.shares_memory() { Ok(()) } else { self.restore(0) }
    }

    /// Runs a command now, even if a step is being listed.
    pub(super) fn run_now(&self, command: Command) -> Result<()> {
        if !self.has_journal() {
            return self.launcher.run(&command);
        }
        let list = Rc::new(std::iter::once(command).collect());
        self.write_down(&list)?;
        self.launcher.run(&list.commands()[0])
    }
}
