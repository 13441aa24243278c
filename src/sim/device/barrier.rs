//! `__syncthreads`: checking that the whole block came to the same one, and letting it go on.

use super::block::Block;
use super::findings::Key;
use super::lanes::{Mask, Unset, WARP, blend, each, first};
use super::observers::Event;
use super::signals;
use super::warp::{Path, State, Warp};
use super::worker::Worker;
use crate::report::Kind;
use crate::sim::analysis;
use crate::sim::bytecode::{BarrierOp, Instr};
use crate::sim::finding::Divergence;
use crate::sim::program::Site;

/// Why some lanes are not at a barrier.
#[derive(Clone, Copy)]
enum Absence {
    Returned(Site),
    WentAround,
    AtOther(Site),
}

impl Warp<'_> {
    /// Of the lanes in `mask` that have left the kernel, those that went around the place where
    /// `path` waits, instead of returning before it.
    pub fn went_around(&self, mask: Mask, path: &Path) -> Mask {
        let (kernel, waits_at) = (path.frame.ancestor(path.pc, 0).0.routine, path.kernel_pc());
        let mut verdict = None;
        let mut around = 0;
        for lane in each(mask & self.threads & !self.live) {
            let exit = self.exits[lane];
            let (_, has_returned) = *verdict.insert(match verdict {
                Some((known, has_returned)) if known == exit => (exit, has_returned),
                _ => (exit, analysis::returns_before(kernel.function, exit, waits_at)),
            });
            around |= Mask::from(!has_returned) << lane;
        }
        around
    }
}

impl<'a> Block<'a> {
    fn waiting(&self) -> impl Iterator<Item = &Path<'a>> {
        self.warps.iter().flat_map(|warp| &warp.paths)
    }

    pub fn barrier_site(&self) -> Site {
        self.waiting().next().map(Path::site).unwrap_or_default()
    }

    /// Called when every thread waits at a barrier or has left. Reports those that are missing, and
    /// tells whether the barrier is only the block's own.
    pub fn arrive(&self, worker: &mut Worker<'a>) -> bool {
        let Some(barrier) = self.waiting().min_by(|a, b| a.compare(b)) else { return true };
        for warp in &self.warps {
            for path in warp.paths.iter().filter(|path| path.compare(barrier).is_ne()) {
                // Where the two ways part is what the learner needs to see.
                let other = match path.site() {
                    site if site == barrier.site() => {
                        path.frame.ancestor(0, 0).0.site(path.kernel_pc())
                    }
                    site => site,
                };
                self.report(worker, barrier, warp, path.mask, Absence::AtOther(other));
            }
            let gone = warp.threads & !warp.live;
            if gone != 0 {
                let around = warp.went_around(gone, barrier);
                self.report(worker, barrier, warp, around, Absence::WentAround);
                let exit = barrier.frame.ancestor(0, 0).0.site(warp.exits[first(gone & !around)]);
                self.report(worker, barrier, warp, gone & !around, Absence::Returned(exit));
            }
        }
        worker.announce(barrier.site(), Event::Barrier);
        !matches!(barrier.instr(), Instr::Barrier { op: BarrierOp::Grid, .. })
    }

    fn report(&self, worker: &mut Worker, barrier: &Path, warp: &Warp, lanes: Mask, why: Absence) {
        if lanes == 0 {
            return;
        }
        let (job, site, kind) = (worker.job, barrier.site(), Kind::BarrierDivergence);
        let key = Key { is_error: !matches!(why, Absence::Returned(_)), ..Key::error(kind, site) };
        if !worker.findings.contains(key) {
            let here = self.waiting().filter(|path| path.compare(barrier).is_eq());
            let waiting = here.map(|path| path.mask.count_ones()).sum();
            let mistake = match why {
                Absence::Returned(exit) => Divergence::ReturnedBeforeBarrier { waiting, exit },
                Absence::WentAround => Divergence::SkippedBarrier { waiting },
                Absence::AtOther(other) => Divergence::DifferentBarrier { waiting, other },
            };
            let thread = job.thread(self.state.number, warp.number, first(lanes));
            worker.findings.add(key, job.scene(thread, site, barrier).explain(mistake), 0);
        }
        worker.findings.blame(key, self.state.number, warp.number, lanes);
    }

    pub fn release(&mut self, worker: &mut Worker<'a>) {
        self.state.barrier = worker.clock.tick();
        self.state.log.settle();
        if worker.signals.has_fences {
            signals::share_at_barrier(&mut self.warps, &mut self.state.fences);
        }
        let votes = std::mem::take(&mut self.state.votes);
        let voters: u32 = self.warps.iter().map(|warp| warp.live.count_ones()).sum();
        for Warp { paths, storage, .. } in &mut self.warps {
            for path in paths {
                if let Instr::Barrier { op, dst: Some(dst), .. } = *path.instr() {
                    let result = match op {
                        BarrierOp::And => u64::from(votes == voters),
                        BarrierOp::Or => u64::from(votes > 0),
                        _ => votes.into(),
                    };
                    let register = path.frame.first_register + dst as usize;
                    blend(&mut storage.registers.values[register], &[result; WARP], path.mask);
                    storage.registers.mark(register, path.mask, Unset::default());
                }
                path.pc += 1;
                path.state = State::Ready;
            }
        }
    }
}
