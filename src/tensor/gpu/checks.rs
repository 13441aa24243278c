//! Checks that a listed step leaves to a kernel, so that the host need not wait for the values.
//!
//! The kernel notes the first value that fails. The host looks at that note before it reads anything
//! else, so no script ever sees a result that came from such a value. The optimizers and batch norm
//! look at it too, and leave the model alone.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Accelerator, Block};
use crate::report::{Diagnostics, Label, diagnostics};

/// `Fault` in `fault.cuh` is its twin.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
struct Fault {
    /// The number of the check that failed, or 0.
    check: u64,
    value: f64,
}

type Complaint = Box<dyn Fn(f64) -> Error>;

/// Gives the place in a script that is running.
pub type Locate = Rc<dyn Fn() -> Option<Label>>;

#[derive(Default)]
pub struct Checks {
    fault: Option<Rc<Block>>,
    /// What to say for each check, by its number.
    complaints: FxHashMap<u64, Complaint>,
    /// How many there have been, and how many of those are known to have passed.
    count: u64,
    passed: u64,
    /// Set for a script's own loop.
    pub locate: Option<Locate>,
}

impl Checks {
    /// Where a kernel notes a fault, and where later ones look for it.
    pub fn fault(&mut self, gpu: &Rc<Accelerator>) -> Result<Rc<Block>> {
        let adopt = || gpu.adopt(bytemuck::bytes_of(&Fault::default()));
        let fault = self.fault.clone().map_or_else(adopt, Ok)?;
        Ok(self.fault.insert(fault).clone())
    }

    /// Returns what a checking kernel takes: where to note a fault, and the check's number. That
    /// comes from `identity`, which is all that `complaint` depends on.
    pub fn add(
        &mut self,
        gpu: &Rc<Accelerator>,
        identity: impl Hash,
        complaint: impl Fn(f64) -> Error + 'static,
    ) -> Result<(Rc<Block>, u64)> {
        let fault = self.fault(gpu)?;
        let place = self.locate.as_ref().and_then(|locate| locate());
        let at = place.as_ref().map(|place| (Arc::as_ptr(&place.source), &place.bytes));
        let number = FxBuildHasher.hash_one((identity, at)).max(1);
        let worded = move |value| belated(complaint(value), place.clone());
        self.complaints.entry(number).or_insert_with(|| Box::new(worded));
        self.count += 1;
        Ok((fault, number))
    }

    /// Notes that a graph has run earlier checks again.
    pub fn repeat(&mut self) {
        self.count += 1;
    }

    /// How many there have been, unless all are known to have passed.
    pub fn due(&self) -> Option<u64> {
        (self.count > self.passed).then_some(self.count)
    }

    /// Fails if a check has. All that was listed must have been launched.
    pub fn verify(&mut self, gpu: &Accelerator) -> Result<()> {
        self.verify_up_to(self.count, gpu)
    }

    /// The same, when only the first `count` checks have been launched.
    pub fn verify_up_to(&mut self, count: u64, gpu: &Accelerator) -> Result<()> {
        let Some(block) = self.fault.as_ref().filter(|_| count > self.passed) else {
            return Ok(());
        };
        let mut fault = Fault::default();
        gpu.launcher.download(block.address(), bytemuck::bytes_of_mut(&mut fault))?;
        // A fault stays, so that a `try` around some later read cannot hide it.
        let Some(complaint) = self.complaints.get(&fault.check) else {
            self.passed = count;
            return Ok(());
        };
        Err(complaint(fault.value))
    }
}

/// A check's error, for when it comes to light.
fn belated(error: Error, place: Option<Label>) -> Error {
    let Some(place) = place else {
        return anyhow!(
            "{error}\nhelp: a GPU reports this some steps late, but a built-in optimizer stops \
             at once; training with #{{replay: false}} shows where it arises"
        );
    };
    let mut diagnostic = diagnostics(&error).remove(0);
    diagnostic.labels.push(place);
    diagnostic.notes.push(
        "note: on a GPU the loop ran on to its next `backward`, or to the end of this turn".into(),
    );
    Diagnostics::from(diagnostic).into()
}
