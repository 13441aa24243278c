//! Reporting a race, with a guess at how it came about.

use super::access::Place;
use super::execute::Executor;
use super::findings::Key;
use super::races::{Race, Use};
use crate::report::Kind;
use crate::sim::bytecode::address;
use crate::sim::finding::{RaceCause, Subject, Unordered, names};
use crate::sim::outcome::AccessKind;
use crate::sim::provenance::Provenance;

impl Executor<'_, '_> {
    #[cold]
    pub fn report_race(&mut self, lane: usize, place: &Place, size: usize, usage: Use, race: Race) {
        let (event, address) = (race.other, place.addresses[lane]);
        let sites = (self.site.min(event.site), self.site.max(event.site));
        let key = Key { kind: Some(Kind::Race), is_error: !race.is_benign, sites };
        self.report(key, 1 << lane, address, |this, _| {
            let array = this.subject(address, size, this.site);
            let index = array.index(address::offset(address));
            let other =
                this.worker.job.thread(event.block.into(), event.warp.into(), race.other_lane);
            let (access, other_access, other_site) = (usage.kind(), event.usage.kind(), event.site);
            let cause = this.cause(access, race, &array, this.provenance(place, lane));
            if race.is_benign {
                Unordered::SameValueRace {
                    access,
                    array,
                    index,
                    other,
                    other_access,
                    other_site,
                    cause,
                }
            } else {
                Unordered::DataRace { access, array, index, other, other_access, other_site, cause }
            }
        });
        let (block, warp) = (event.block.into(), event.warp.into());
        self.worker.findings.blame(key, block, warp, 1 << race.other_lane);
    }

    /// Whether an array is large enough for each thread that can reach it to have an element. The
    /// last block along each side may be mostly spare threads.
    fn has_element_for_each(&self, array: &Subject) -> bool {
        let shape = self.worker.job.shape;
        let needed = shape.grid.iter().zip(shape.block).map(|(&blocks, threads)| match blocks {
            2.. if !array.is_shared => u64::from(blocks - 1) * u64::from(threads) + 1,
            _ => u64::from(threads) / 2 + 1,
        });
        array.elements() >= needed.product::<u64>().max(2)
    }

    fn cause(&self, kind: AccessKind, race: Race, array: &Subject, index: Provenance) -> RaceCause {
        let (other, program, signals) = (race.other, self.worker.job.program, &self.worker.signals);
        let involves = |wanted| kind == wanted || other.usage.kind() == wanted;
        let is_plain = !involves(AccessKind::Atomic);
        // As in `*sum = *sum + x` and `if (x > *best) *best = x`.
        let is_update = involves(AccessKind::Read)
            && program.text(program.span(self.site)) == program.text(program.span(other.site));
        let is_published = signals.is_published((&other, race.other_lane));
        let is_misplaced = !index.is_from_data && self.has_element_for_each(array);
        let names =
            [self.site, other.site].map(|at| names::accessed(program.text(program.span(at))));
        let globals = &program.module().globals;
        let is_alias =
            |name| self.dynamic_arrays().iter().any(|&at| globals[at].variable.name == name);
        if other.usage == Use::Land {
            RaceCause::NoBarrierAfterWait
        } else if array.is_dynamic && names[0] != names[1] && names.into_iter().all(is_alias) {
            RaceCause::OverlappingArrays
        } else if is_plain && self.worker.has_swapped && is_published {
            RaceCause::DifferentLocks
        } else if is_plain && self.worker.has_swapped && is_update {
            RaceCause::LockWithoutFence
        } else if is_plain
            && is_misplaced
            && (is_update && index.varies || !involves(AccessKind::Read) && other.site == self.site)
        {
            RaceCause::WrongIndex
        } else if is_plain && is_update {
            RaceCause::PlainUpdate
        } else if other.site == self.site {
            RaceCause::OneElementForAll
        } else if other.block == self.block.number as u32 {
            self.cause_within_block(kind, race, array.is_shared)
        } else if !is_plain && involves(AccessKind::Write) {
            RaceCause::SetInKernel
        } else if is_plain && self.worker.is_sequential && !is_published {
            RaceCause::AtomicWithoutFence
        } else {
            RaceCause::AcrossBlocks
        }
    }

    fn cause_within_block(&self, kind: AccessKind, race: Race, is_shared: bool) -> RaceCause {
        let line = |site| self.worker.job.program.line(site);
        let (own, other) = (line(self.site), line(race.other.site));
        let kinds = [kind, race.other.usage.kind()];
        let overwrites = kinds == [AccessKind::Write, AccessKind::Read];
        if kinds.contains(&AccessKind::Atomic) && kinds.contains(&AccessKind::Read) {
            RaceCause::ReadBesideAtomic
        } else if !is_shared {
            RaceCause::InPlace
        } else if overwrites && other > own && self.block.barrier > 0 {
            // A write that races with a read further down is that of a loop's next turn.
            RaceCause::NextTurnOverwrites
        } else if overwrites && own == other {
            RaceCause::ReadAndWriteInOneLine
        } else if usize::from(race.other.warp) == self.warp.number {
            RaceCause::WithinWarp
        } else {
            RaceCause::NoBarrier
        }
    }
}
