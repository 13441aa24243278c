//! Asynchronous copies to shared memory.
//!
//! The bytes move at once, but count as under way until their thread has waited for them, and any
//! access to them meanwhile is a mistake. The wait then *lands* the copy: it counts as a write by
//! that thread, so other threads need a barrier after the wait.

use rustc_hash::FxHashMap;

use super::Halt;
use super::access::Place;
use super::execute::Executor;
use super::findings::Key;
use super::lanes::{Lanes, Mask, WARP, each, first, groups};
use super::races::Use;
use crate::report::Kind;
use crate::sim::bytecode::{Operand, address};
use crate::sim::finding::{BadInstruction, MissingWait, Unordered};
use crate::sim::memory::{SET, WIDEST};
use crate::sim::program::Site;

/// The smallest copy.
const WORD: usize = 4;

/// What one instruction of a warp copies.
#[derive(Clone)]
struct Transfer {
    /// Those that have yet to wait for it.
    lanes: Mask,
    to: Lanes,
    bytes: usize,
    site: Site,
    /// How many groups each lane had committed before.
    groups: [u32; WARP],
    /// What a thread that came upon it now would have left undone.
    missing: MissingWait,
}

#[derive(Default)]
struct Queue {
    copies: Vec<Transfer>,
    committed: [u32; WARP],
}

#[derive(Default)]
pub struct Copies {
    /// One for each warp.
    queues: FxHashMap<usize, Queue>,
    /// Those that a barrier waits for, with its address and its phase.
    attached: Vec<(u64, u64, Transfer)>,
    /// For each shared variable, the words that are under way.
    under_way: FxHashMap<usize, Vec<bool>>,
}

impl Executor<'_, '_> {
    fn queue(&mut self) -> &mut Queue {
        self.block.extras.copies.queues.entry(self.warp.number).or_default()
    }

    /// Each lane reads as many of the bytes as `read` says, and the rest are zeros.
    pub fn start_copy(
        &mut self,
        to: Place,
        from: Place,
        bytes: usize,
        read: &Lanes,
    ) -> Result<(), Halt> {
        let everyone = self.path.mask;
        let mut pieces = [([0; WIDEST], [SET; WIDEST]); WARP];
        for (read, lanes) in groups(read, everyone) {
            self.path.mask = lanes;
            let read = read as u32 as usize;
            if read > bytes {
                return Err(self.stop(BadInstruction::SourceTooLong { read, bytes }));
            }
            let size = if read == bytes { bytes } else { 1 };
            let mut from = Place { ..from };
            for at in (0..read).step_by(size) {
                self.read(&from, size, Use::Read, |lane, data, marks| {
                    pieces[lane].0[at..at + size].copy_from_slice(data);
                    pieces[lane].1[at..at + marks.len()].copy_from_slice(marks);
                })?;
                from.advance(1);
            }
        }
        self.path.mask = everyone;
        let lanes = self.write(&to, bytes, Use::Write, |lane, data, marks| {
            let has_changed = *data != pieces[lane].0[..bytes] || *marks != pieces[lane].1[..bytes];
            data.copy_from_slice(&pieces[lane].0[..bytes]);
            marks.copy_from_slice(&pieces[lane].1[..bytes]);
            has_changed
        })?;
        let (groups, missing) = (self.queue().committed, MissingWait::Wait);
        let copy = Transfer { lanes, to: to.addresses, bytes, site: self.site, groups, missing };
        self.mark_under_way(&copy, true);
        self.queue().copies.push(copy);
        self.block.extras.is_watching = true;
        Ok(())
    }

    fn mark_under_way(&mut self, copy: &Transfer, is_under_way: bool) {
        for (base, lanes) in groups(&copy.to.map(address::base), copy.lanes) {
            let variable = self.shared_variable(base);
            let words = self.block.extras.copies.under_way.entry(variable).or_default();
            for lane in each(lanes) {
                let start = (copy.to[lane] - base) as usize / WORD;
                let end = start + copy.bytes / WORD;
                words.resize(words.len().max(end), false);
                words[start..end].fill(is_under_way);
            }
        }
    }

    pub fn commit_copies(&mut self) {
        let (mask, commit) = (self.path.mask, self.site);
        let queue = self.queue();
        each(mask).for_each(|lane| queue.committed[lane] += 1);
        for copy in queue.copies.iter_mut().filter(|copy| copy.lanes & mask != 0) {
            if let MissingWait::Commit { wait } = copy.missing {
                copy.missing = MissingWait::CommitCameLate { commit, wait };
            }
        }
    }

    /// Lands the lanes' copies, but for those in each one's last few groups.
    pub fn await_copies(&mut self, left: &Lanes) -> Result<(), Halt> {
        let (mask, wait) = (self.path.mask, self.site);
        let Queue { copies, committed } = self.queue();
        let mut landed = Vec::new();
        copies.retain_mut(|copy| {
            let age = |lane: usize| committed[lane] - copy.groups[lane];
            let due = each(copy.lanes & mask).filter(|&lane| age(lane) > left[lane] as u32);
            let lanes = due.fold(0, |all, lane| all | 1 << lane);
            let stays = copy.lanes & mask & !lanes;
            if stays != 0 {
                copy.missing = match age(first(stays)) {
                    0 => MissingWait::Commit { wait },
                    _ => MissingWait::LongerWait { wait },
                };
            }
            landed.extend((lanes != 0).then_some(Transfer { lanes, ..*copy }));
            copy.lanes &= !lanes;
            copy.lanes != 0
        });
        landed.iter().for_each(|copy| self.mark_under_way(copy, false));
        landed.iter().try_for_each(|copy| self.land(copy))
    }

    fn land(&mut self, copy: &Transfer) -> Result<(), Halt> {
        let everyone = std::mem::replace(&mut self.path.mask, copy.lanes);
        let place = Place { addresses: copy.to, operand: Operand::Const(0) };
        self.write(&place, copy.bytes, Use::Land, |_, _, _| false)?;
        self.path.mask = everyone;
        Ok(())
    }

    /// Hands some lanes' copies over to a barrier. They are under way until its phase is seen to end.
    pub fn attach_copies(&mut self, lanes: Mask, barrier: u64, phase: u64) -> Result<(), Halt> {
        let mut taken = Vec::new();
        self.queue().copies.retain_mut(|copy| {
            let (own, missing) = (copy.lanes & lanes, MissingWait::Barrier);
            taken.extend((own != 0).then_some(Transfer { lanes: own, missing, ..*copy }));
            copy.lanes &= !lanes;
            copy.lanes != 0
        });
        for copy in taken {
            self.land(&copy)?;
            self.block.extras.copies.attached.push((barrier, phase, copy));
        }
        Ok(())
    }

    /// A thread has seen that a barrier is in this phase, so the earlier ones are over.
    pub fn finish_attached_copies(&mut self, barrier: u64, phase: u64) {
        let attached = &mut self.block.extras.copies.attached;
        let is_over = |own: &mut (u64, u64, Transfer)| own.0 == barrier && own.1 != phase;
        for (_, _, copy) in attached.extract_if(.., is_over).collect::<Vec<_>>() {
            self.mark_under_way(&copy, false);
        }
    }

    /// Reports the lanes that access bytes of one variable that are under way.
    pub fn check_copies(&mut self, place: &Place, lanes: Mask, size: usize, usage: Use) {
        let variable = self.shared_variable(place.addresses[first(lanes)]);
        let copies = &self.block.extras.copies;
        let Some(words) = copies.under_way.get(&variable) else { return };
        let bytes =
            |at: u64, size| address::offset(at) as usize..address::offset(at) as usize + size;
        let is_early = |&lane: &usize| {
            let own = bytes(place.addresses[lane], size);
            words.iter().take(own.end.div_ceil(WORD)).skip(own.start / WORD).any(|&word| word)
        };
        let early = each(lanes).filter(is_early).fold(0, |all: Mask, lane| all | 1 << lane);
        if early == 0 {
            return;
        }
        let address = place.addresses[first(early)];
        let own = bytes(address, size);
        let queued = copies.queues.values().flat_map(|queue| &queue.copies);
        let found = queued.chain(copies.attached.iter().map(|(_, _, copy)| copy)).find(|copy| {
            each(copy.lanes).map(|lane| copy.to[lane]).any(|to| {
                let theirs = bytes(to, copy.bytes);
                theirs.start < own.end
                    && own.start < theirs.end
                    && self.shared_variable(to) == variable
            })
        });
        let Some(&Transfer { site: copy_site, missing, .. }) = found else { return };
        let sites = (self.site.min(copy_site), self.site.max(copy_site));
        self.report(
            Key { sites, ..Key::error(Kind::Race, self.site) },
            early,
            address,
            |this, _| {
                let array = this.subject(address, size, this.site);
                let index = array.index(address::offset(address));
                Unordered::CopyUnderWay { access: usage.kind(), array, index, copy_site, missing }
            },
        );
    }
}
