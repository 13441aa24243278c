//! Runs a kernel.
//!
//! The result is always that of running the blocks one after another. To use several cores, later
//! stretches of the grid are run on overlays of their own, and kept only if no stretch touched what
//! another wrote. So nothing depends on how the host's threads are scheduled.
//!
//! From the outside in: a `worker` runs a stretch of blocks, a `block` gives its warps turns, and
//! `execute` runs one warp's instructions. `plain` is its fast path. Each access goes through
//! `access` to `shadow`, and what is wrong ends up in `findings`. `observers` watch all of it.

mod access;
mod barrier;
mod block;
mod calls;
mod children;
mod complaints;
mod compute;
mod copies;
mod exchange;
mod execute;
mod findings;
mod footprint;
mod forecast;
mod heap;
mod lanes;
mod observers;
mod order;
mod overlay;
mod phases;
mod plain;
mod progress;
mod ptx;
mod race_cause;
mod races;
mod rehearsal;
mod replay;
mod shadow;
mod shape;
mod signals;
mod spots;
mod transfer;
mod unset;
mod warp;
mod watch;
mod worker;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use children::Child;
pub use exchange::source_lane;
pub use execute::Executor;
pub use footprint::Footprint;
pub use lanes::{Lanes, Mask, WARP, each, first, has};
pub use observers::{Access, Event, MemoryKind, Observer};
pub use overlay::{Effect, Overlay};
pub use plain::Steps;
pub use progress::{Audience, Meter};
pub use races::Use;
pub use rehearsal::Rehearsal;
pub use replay::{Call, Survey, WarpView};
pub use shape::position;

use self::worker::Worker;
use super::bytecode::Kernel;
use super::finding::{BadLaunch, Scene, Thread};
use super::limits;
use super::machine::LaunchOptions;
use super::memory::{Globals, Memory, ObjectId, Store};
use super::outcome::Outcome;
use super::program::{Program, Site};
use crate::launch::LaunchShape;
use crate::system::interrupt::Interrupted;

/// The fewest instructions that are worth handing to another core.
const STEPS_PER_CORE: u64 = 20_000;
/// How often a launch starts over for one object, before it tracks them all.
const MOST_RESTARTS: usize = 12;

#[derive(Clone, PartialEq)]
pub enum Argument {
    /// In the form that a register holds it.
    Value(u64),
    Struct(Store),
}

/// One launch.
pub struct Job<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub globals: &'a Globals,
    pub memory: &'a Memory,
    pub shape: LaunchShape,
    pub args: &'a [Argument],
    pub options: LaunchOptions,
    /// Whether its blocks may meet at a grid barrier.
    pub is_cooperative: bool,
    /// Whether another stream may be running, so that the footprints must include every read.
    pub may_overlap: bool,
}

/// Why blocks stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Interrupted,
    /// An object was written after reads of it had gone unrecorded.
    StartOver(ObjectId),
    /// A stretch that ran ahead needs the results of those before it, or is no longer wanted.
    Abandoned,
    /// A finding leaves no way to go on.
    Stopped,
}

impl<'j> Job<'j> {
    fn thread(&self, block: u64, warp: usize, lane: usize) -> Thread {
        Thread { shape: self.shape, block, number: warp * lanes::WARP + lane }
    }

    /// `path` is the one that has come to `site`.
    fn scene(&self, thread: Thread, site: Site, path: &warp::Path<'j>) -> Scene<'j> {
        let frames = path.frames().map(|(frame, pc)| (frame.routine, pc));
        Scene::new(self.program, site).by(thread).within(frames)
    }

    /// The size of the allocation or the global that starts at an address.
    pub fn array_bytes(&self, base: u64) -> u64 {
        let object = self.globals.object(base).and_then(|id| self.memory.objects.get(id));
        object.map_or(limits::DEVICE_HEAP_BYTES, |object| object.len() as u64)
    }

    /// Fails if a GPU would refuse the launch.
    pub fn check_shape(&self, shared_limit: u64) -> Result<(), BadLaunch> {
        shape::check(self.kernel, self.shape, self.program.shared_bytes(self.kernel), shared_limit)
    }

    /// Runs a launch whose shape has been checked. The caller commits the overlay.
    pub fn run(&self, meter: &mut Meter) -> Result<(Outcome, Overlay), Interrupted> {
        let mut tracked = Vec::new();
        loop {
            let is_abandoned = AtomicBool::new(false);
            let tracks_all = tracked.len() >= MOST_RESTARTS;
            let new_worker = |is_ahead| {
                Worker::new(self, &tracked, tracks_all, Some(&is_abandoned).filter(|_| is_ahead))
            };
            let mut worker = new_worker(false);
            let ran = forecast::outgrows(self, &tracked, tracks_all).and_then(|site| match site {
                Some(site) => Err(worker.outgrown(site)),
                None => self.run_grid(&mut worker, || new_worker(true), &is_abandoned, meter),
            });
            match ran {
                Ok(()) | Err(Halt::Stopped | Halt::Abandoned) => return Ok(worker.finish()),
                Err(Halt::Interrupted) => return Err(Interrupted),
                Err(Halt::StartOver(object)) => tracked.push(object),
            }
        }
    }

    fn run_grid<'a>(
        &self,
        worker: &mut Worker<'a>,
        new_worker: impl Fn() -> Worker<'a>,
        is_abandoned: &AtomicBool,
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        // The first block shows how much work there is, and whether blocks talk to each other.
        let mut blocks = 0..shape::volume(self.shape.grid);
        worker.run_next(&mut blocks)?;
        let count = blocks.end - blocks.start;
        let worth = (worker.total_steps().saturating_mul(count) / STEPS_PER_CORE).min(count);
        let is_watched = worker.observers.list.iter().any(|observer| observer.is_sequential());
        if worth < 2 || worker.is_sequential || is_watched {
            return self.run_metered(worker, blocks, meter);
        }
        let cores = worth.min(rayon::current_num_threads() as u64);
        let start_of = |core: u64| blocks.end - count / cores * (cores - core);
        let mut ahead: Vec<(Worker, Range<u64>, bool)> = (1..cores)
            .map(|core| (new_worker(), start_of(core)..start_of(core + 1), false))
            .collect();
        rayon::in_place_scope(|scope| {
            for (worker, stretch, has_finished) in &mut ahead {
                scope.spawn(move |_| {
                    *has_finished = worker.run_all(stretch.clone()).is_ok();
                    is_abandoned.fetch_or(!*has_finished, Ordering::Relaxed);
                });
            }
            let result = self.run_metered(worker, blocks.start..start_of(1), meter);
            is_abandoned.fetch_or(result.is_err(), Ordering::Relaxed);
            result
        })?;
        let mut finished = ahead.into_iter().map(|(worker, _, done)| done.then_some(worker));
        let first = finished.next().flatten();
        let rest = first.and_then(|first| {
            finished.try_fold(first, |mut all, next| all.absorb(next?).then_some(all))
        });
        if rest.is_some_and(|rest| worker.absorb(rest)) {
            return Ok(());
        }
        self.run_metered(worker, start_of(1)..blocks.end, meter)
    }

    /// The other cores' stretches are as long as this one, so it shows how far they all are.
    fn run_metered(
        &self,
        worker: &mut Worker,
        mut blocks: Range<u64>,
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        let (start, total, since) = (blocks.start, blocks.end - blocks.start, Instant::now());
        while !blocks.is_empty() {
            worker.run_next(&mut blocks)?;
            meter.advance(self, (blocks.start - start, total), since, worker.total_steps());
        }
        Ok(())
    }
}
