//! Replaying a training step as one CUDA graph.
//!
//! A step is ordinary code, and launching its kernels one by one takes longer than running them.
//! But a recording repeats only the launches, not the code, so it is right only for a step that
//! launches the same things every time. The step is therefore watched first. It is recorded once
//! two runs in a row have launched the same kernels with the same settings on the same lasting
//! tensors, without reading anything back to the host.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHasher};

use super::memory::ScratchLease;
use super::{Accelerator, Block, ToArg};
use crate::cuda::Arg;

/// A step that has not settled after this many runs is left alone.
const PATIENCE: usize = 6;

/// What one run of a step has been seen to do.
#[derive(Default)]
pub struct Watch {
    fingerprint: FxHasher,
    read_back: bool,
    is_recording: bool,
    /// Blocks with a lower serial number were there before the step began.
    first_serial: u64,
    addresses_taken: usize,
    /// What a recording reads or writes, apart from its own temporaries.
    lasting: FxHashMap<u64, Rc<Block>>,
}

/// Runs one step again and again, from a recording as soon as that is safe.
pub struct Replayer(Stage);

enum Stage {
    Watching { runs: usize, last: Option<u64> },
    Settled(u64),
    Recorded(Recording),
    Direct,
}

struct Recording {
    run: Box<dyn Fn() -> Result<()>>,
    _lasting: FxHashMap<u64, Rc<Block>>,
    _scratch: ScratchLease,
}

impl Default for Replayer {
    fn default() -> Self {
        Self(Stage::Watching { runs: 0, last: None })
    }
}

impl Replayer {
    pub fn is_replaying(&self) -> bool {
        matches!(self.0, Stage::Recorded(_))
    }

    /// Has the effect of calling `step`, whose changes must all be to tensors, in place.
    pub fn run(&mut self, gpu: &Rc<Accelerator>, step: &dyn Fn() -> Result<()>) -> Result<()> {
        match self.0 {
            Stage::Recorded(ref recording) => (recording.run)(),
            Stage::Direct => step(),
            Stage::Watching { runs, last } => {
                let (result, watch) = gpu.watching(false, step);
                let fingerprint = watch.fingerprint.finish();
                self.0 = if last == Some(fingerprint) && !watch.read_back {
                    Stage::Settled(fingerprint)
                } else if runs < PATIENCE {
                    Stage::Watching { runs: runs + 1, last: Some(fingerprint) }
                } else {
                    Stage::Direct
                };
                result
            }
            Stage::Settled(expected) => {
                self.0 = Stage::Direct;
                // Recording runs nothing, so a failed attempt leaves the step still to be done.
                let Ok((recording, fingerprint)) = gpu.record(step) else { return step() };
                (recording.run)()?;
                if fingerprint == expected {
                    self.0 = Stage::Recorded(recording);
                }
                Ok(())
            }
        }
    }
}

impl Accelerator {
    fn record(self: &Rc<Self>, step: &dyn Fn() -> Result<()>) -> Result<(Recording, u64)> {
        let scratch = ScratchLease::new(self);
        self.launcher.begin_recording()?;
        let (result, watch) = self.watching(true, step);
        let run = self.launcher.end_recording()?;
        result?;
        Ok((
            Recording { run, _lasting: watch.lasting, _scratch: scratch },
            watch.fingerprint.finish(),
        ))
    }

    fn watching(&self, is_recording: bool, step: &dyn Fn() -> Result<()>) -> (Result<()>, Watch) {
        let first_serial = self.pool.borrow().next_serial;
        self.watch.replace(Some(Watch { is_recording, first_serial, ..Watch::default() }));
        let result = step();
        (result, self.watch.take().unwrap_or_default())
    }

    pub(super) fn is_recording(&self) -> bool {
        self.watch.borrow().as_ref().is_some_and(|watch| watch.is_recording)
    }

    /// Reads values back only to check them, which a replay can do without. While recording there
    /// are no values yet, and the answer is `None`.
    pub fn peek<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        if self.is_recording() {
            return Ok(None);
        }
        let watch = self.watch.take();
        let result = read();
        self.watch.replace(watch);
        result.map(Some)
    }

    /// The address of a block that is about to be used.
    pub fn address_of(&self, block: &Rc<Block>) -> u64 {
        if let Some(watch) = &mut *self.watch.borrow_mut() {
            watch.addresses_taken += 1;
            let is_older = block.serial < watch.first_serial;
            if is_older {
                block.serial.hash(&mut watch.fingerprint);
            }
            if watch.is_recording && (is_older || !block.is_scratch()) {
                watch.lasting.insert(block.serial, block.clone());
            }
        }
        block.address()
    }

    pub(super) fn note(&self, fact: impl Hash) {
        if let Some(watch) = &mut *self.watch.borrow_mut() {
            fact.hash(&mut watch.fingerprint);
        }
    }

    /// Notes an argument's value, unless it holds addresses: those of temporaries vary harmlessly.
    pub(super) fn noted_arg(self: &Rc<Self>, arg: &dyn ToArg) -> Result<Arg> {
        let taken = || self.watch.borrow().as_ref().map(|watch| watch.addresses_taken);
        let before = taken();
        let arg = arg.to_arg(self)?;
        if taken() == before {
            self.note(arg.bytes());
        }
        Ok(arg)
    }

    pub(super) fn note_host_read(&self) -> Result<()> {
        if let Some(watch) = &mut *self.watch.borrow_mut() {
            watch.read_back = true;
            ensure!(!watch.is_recording, "a step that is being recorded has no values to read");
        }
        Ok(())
    }
}
