//! A launch that is waited for, and undone if it fails.
//!
//! Whatever it may write lies alone among unmapped addresses, so a wild write faults before it reaches
//! another tensor. A large block lies like that already, and is copied only for the sake of undoing.
//! Anything else is copied into a fence, and back if the launch succeeds.

use std::rc::Rc;

use anyhow::Result;

use super::{OwnLaunch, Span};
use crate::cuda::{Arg, LaunchShape};
use crate::tensor::gpu::launcher::{LARGE_BYTES, Place, SLACK_BYTES, Timed};
use crate::tensor::gpu::list::{Command, Launch};
use crate::tensor::gpu::worker::{Fault, Patience};
use crate::tensor::gpu::{Accelerator, Block, THREADS_A_BLOCK};

/// A fence ends where its pages do.
const PAGE_BYTES: usize = 2 << 20;
/// A copy keeps its address's remainder by this, so a kernel finds the alignment that it would have.
const ALIGNMENT: u64 = 256;
const MOST_INSPECTING_THREADS: usize = 1 << 18;

/// Memory with nothing near it.
#[derive(Clone, Copy, Default)]
pub struct Fence {
    address: u64,
    bytes: usize,
}

#[derive(Default)]
pub struct Finished {
    pub output: String,
    /// For each span.
    pub effects: Vec<Effect>,
    /// The time of each repeat, if that was asked for.
    pub seconds: Vec<f64>,
}

/// What a launch did to a span. One that is written but not inspected counts as changed.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub is_changed: bool,
    /// Whether some element holds what an unset one does.
    pub has_poison: bool,
}

/// Where a span is during the launch.
struct Stage {
    /// What the kernel is given.
    address: u64,
    /// Where its values from before the launch are.
    original: u64,
    /// Makes the second of those two places.
    prepare: Option<Command>,
    /// Puts the original values where the kernel is given.
    reset: Option<Command>,
    /// Ends a launch that has changed it.
    commit: Option<Command>,
    undo: Option<Rc<Block>>,
}

impl Accelerator {
    /// Runs a launch to its end. With `timing`, which names the variables that it can change, it is
    /// first repeated and timed. The inner error is the launch's own, after which all is as it was.
    pub fn launch_guarded(
        self: &Rc<Self>,
        launch: &OwnLaunch,
        timing: Option<Vec<String>>,
    ) -> Result<Result<Finished, Fault>> {
        self.safety.launches.update(|count| count + 1);
        self.interrupt_turns()?;
        // Earlier work must not be lost with this launch.
        self.synchronize()?;
        self.verify_checks()?;
        let supervisor = self.supervisor()?;
        // A journal needs the copies that it has.
        let is_journaled = self.has_journal();
        if !is_journaled {
            self.back_up_if_resident()?;
        }
        let (stages, mut fences) = (&mut Vec::new(), 0..);
        for span in &launch.spans {
            stages.push(self.stage(span, &mut fences)?);
        }
        supervisor.take_output();

        let before =
            (supervisor.set_patience(Patience::UntilCtrlC), self.safety.is_guarded.replace(true));
        let finished = self.attempt(launch, stages, timing);
        supervisor.set_patience(before.0);
        self.safety.is_guarded.set(before.1);

        let Some(fault) = supervisor.fault() else {
            let finished = finished?;
            let changed =
                stages.iter().zip(&finished.effects).filter(|(_, effect)| effect.is_changed);
            changed
                .filter_map(|(stage, _)| stage.commit.clone())
                .try_for_each(|it| self.run_now(it))?;
            return Ok(Ok(finished));
        };
        if !supervisor.shares_memory() && is_journaled {
            return Err(fault.into());
        }
        supervisor.restart();
        if supervisor.shares_memory() {
            let in_place = stages.iter().filter(|stage| stage.undo.is_some());
            in_place.filter_map(|stage| stage.reset.clone()).try_for_each(|it| self.run_now(it))?;
        } else {
            self.restore(u64::MAX)?;
        }
        Ok(Err(fault))
    }

    fn stage(
        self: &Rc<Self>,
        span: &Span,
        fences: &mut std::ops::RangeFrom<usize>,
    ) -> Result<Stage> {
        let (own, bytes, whole) = (span.address(), span.bytes.len(), span.block.bytes());
        let untouched = Stage {
            address: own,
            original: own,
            prepare: None,
            reset: None,
            commit: None,
            undo: None,
        };
        let copy = |to, from, bytes| Some(Command::Copy { to, from, bytes });
        if !span.is_written {
            return Ok(untouched);
        }
        if whole >= LARGE_BYTES && 2 * bytes > whole {
            let undo = self.allocate(whole)?;
            let (start, kept) = (span.block.address(), undo.address());
            return Ok(Stage {
                original: kept + span.bytes.start as u64,
                prepare: copy(kept, start, whole),
                reset: copy(start, kept, whole),
                undo: Some(undo),
                ..untouched
            });
        }
        let room = bytes + SLACK_BYTES + ALIGNMENT as usize;
        let fence = self.fence(fences.next().unwrap_or_default(), room)?;
        let start = (fence.bytes - room) as u64 / ALIGNMENT * ALIGNMENT;
        let address = fence.address + start + own % ALIGNMENT;
        let enter = copy(address, own, bytes);
        Ok(Stage {
            address,
            prepare: enter.clone(),
            reset: enter,
            commit: copy(own, address, bytes),
            ..untouched
        })
    }

    /// Each span of a launch has a fence of its own, and later launches use them again.
    fn fence(&self, number: usize, bytes: usize) -> Result<Fence> {
        let known = self.safety.fences.borrow().get(number).copied();
        if let Some(fence) = known.filter(|fence| fence.bytes >= bytes) {
            return Ok(fence);
        }
        let bytes = bytes.next_multiple_of(PAGE_BYTES);
        let fence = Fence { address: self.allocate_anew(bytes, Place::Alone)?, bytes };
        let mut fences = self.safety.fences.borrow_mut();
        match fences.get_mut(number) {
            Some(old) => self.give_up(std::mem::replace(old, fence).address),
            None => fences.push(fence),
        }
        Ok(fence)
    }

    pub(in crate::tensor::gpu) fn drop_fences(&self) {
        self.safety.fences.take().iter().for_each(|fence| self.give_up(fence.address));
    }

    fn attempt(
        self: &Rc<Self>,
        own: &OwnLaunch,
        stages: &[Stage],
        timing: Option<Vec<String>>,
    ) -> Result<Finished> {
        let launch = own.at(&Vec::from_iter(stages.iter().map(|stage| stage.address)));
        // All that can fail in another way comes before the launch, which only a fault undoes.
        let is_inspected = own.spans.iter().any(|span| span.inspect.is_some());
        let mut seen = vec![0_u32; stages.len()];
        let inspection = is_inspected.then(|| {
            let kernel = self.engine_kernel("inspect", "inspect")?;
            self.load([kernel])?;
            anyhow::Ok((kernel, self.adopt(bytemuck::cast_slice(&seen))?))
        });
        let inspection = inspection.transpose()?;

        stages
            .iter()
            .filter_map(|stage| stage.prepare.clone())
            .try_for_each(|it| self.run_now(it))?;
        let mut seconds = Vec::new();
        if let Some(variables) = timing {
            let reset = stages.iter().filter_map(|stage| stage.reset.clone()).collect();
            seconds = self.launcher.time(&Timed { launch: launch.clone(), reset, variables })?;
        }
        self.suspect(launch.kernel, Vec::new(), None);
        self.run_now(Command::Launch(launch))?;

        if let Some((kernel, block)) = inspection {
            for (at, (span, stage)) in
                (block.address()..).step_by(4).zip(own.spans.iter().zip(stages))
            {
                let Some(size) = span.inspect else { continue };
                let count = span.bytes.len() / size;
                let mut args = Vec::from([at, stage.original, stage.address].map(Arg::Pointer));
                args.extend([
                    Arg::Bytes((count as u64).to_le_bytes().into()),
                    Arg::I32(size as i32),
                ]);
                let shape =
                    LaunchShape::covering(count.min(MOST_INSPECTING_THREADS), THREADS_A_BLOCK);
                self.launcher.run(&Command::Launch(Launch { kernel, shape, args }))?;
            }
            self.launcher.download(block.address(), bytemuck::cast_slice_mut(&mut seen))?;
        }
        self.launcher.synchronize()?;
        let effect = |(span, seen): (&Span, u32)| match span.inspect {
            Some(_) => Effect { is_changed: seen & 1 != 0, has_poison: seen & 2 != 0 },
            None => Effect { is_changed: span.is_written, has_poison: false },
        };
        let effects = own.spans.iter().zip(seen).map(effect).collect();
        Ok(Finished { output: self.supervisor()?.take_output(), effects, seconds })
    }
}
