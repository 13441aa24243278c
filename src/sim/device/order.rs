//! Happens-before: which earlier accesses a thread is certain to come after.
//!
//! One clock ticks at every synchronisation, and each access is stamped with it. An access comes
//! before a thread's present if it is the thread's own, or if since then
//! - their block has passed a barrier,
//! - their lanes have met at `__syncwarp`, a shuffle or a vote, or
//! - a fence covered it, an atomic operation of that block then published the fence, and the
//!   thread has seen an atomic value written no earlier than that.
//!
//! The last rule does not ask which variable carried the news. That keeps it linear in time, and
//! errs towards silence.

use rustc_hash::FxHashMap;

use super::lanes::{Mask, WARP, each};

pub type Time = u32;

/// How many fences to look through for one that covers an access.
const FENCE_SEARCH: usize = 4096;

/// A moment in the life of a thread.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub block: u32,
    pub warp: u8,
    pub lane: usize,
    pub time: Time,
}

#[derive(Default)]
pub struct WarpClock {
    /// When all its lanes last met.
    met: Time,
    /// For each pair of lanes, up to when the first knows what the second did.
    pairs: Option<Box<[[Time; WARP]; WARP]>>,
    /// For each lane, the time of the latest atomic write that it knows of.
    pub horizon: [Time; WARP],
}

impl WarpClock {
    pub fn meet(&mut self, mask: Mask, live: Mask, order: &mut Order) {
        let now = order.tick();
        if order.has_fences() {
            let horizon = each(mask).map(|lane| self.horizon[lane]).max().unwrap_or(0);
            each(mask).for_each(|lane| self.horizon[lane] = horizon);
        }
        if mask & live == live {
            self.met = now;
            return;
        }
        let pairs = self.pairs.get_or_insert_default();
        let mut known = [0; WARP];
        for lane in each(mask) {
            known = std::array::from_fn(|other| known[other].max(pairs[lane][other]));
        }
        each(mask).for_each(|lane| known[lane] = now);
        each(mask).for_each(|lane| pairs[lane] = known);
    }

    /// Whether `lane` comes after what lane `other` of the same warp did at `time`.
    #[inline(always)]
    pub fn knows(&self, lane: usize, other: usize, time: Time) -> bool {
        lane == other
            || time < self.met
            || self.pairs.as_ref().is_some_and(|pairs| time < pairs[lane][other])
    }
}

struct Fence {
    time: Time,
    warp: u8,
    mask: Mask,
    /// What the fencing lanes already came after: a meeting of their warp, and a barrier.
    warp_met: Time,
    barrier: Time,
    is_block_only: bool,
    published: Time,
}

#[derive(Default)]
pub struct Order {
    pub now: Time,
    /// Each block's fences, oldest first.
    fences: FxHashMap<u32, Vec<Fence>>,
}

impl Order {
    pub fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn has_fences(&self) -> bool {
        !self.fences.is_empty()
    }

    pub fn has_fenced(&self, block: u32) -> bool {
        self.fences.contains_key(&block)
    }

    pub fn fence(
        &mut self,
        (block, barrier): (u32, Time),
        (warp, clock): (u8, &WarpClock),
        mask: Mask,
        is_block_only: bool,
    ) {
        let (time, warp_met, published) = (self.tick(), clock.met, Time::MAX);
        let fence = Fence { time, warp, mask, warp_met, barrier, is_block_only, published };
        self.fences.entry(block).or_default().push(fence);
    }

    /// Called before an atomic write, which lets others learn of the block's fences.
    pub fn publish(&mut self, block: u32) {
        let Some(fences) = self.fences.get_mut(&block) else { return };
        let now = self.now.saturating_add(1);
        for fence in fences.iter_mut().rev().take_while(|fence| fence.published == Time::MAX) {
            (fence.published, self.now) = (now, now);
        }
    }

    /// Whether a thread of `block` that has seen up to `horizon` comes after `earlier`.
    pub fn is_published(&self, earlier: Moment, block: u32, horizon: Time) -> bool {
        let Some(fences) = self.fences.get(&earlier.block) else { return false };
        let later = &fences[fences.partition_point(|fence| fence.time <= earlier.time)..];
        let seen = later.iter().take(FENCE_SEARCH).take_while(|fence| fence.published <= horizon);
        seen.filter(|fence| !fence.is_block_only || earlier.block == block).any(|fence| {
            let is_own = fence.mask >> earlier.lane & 1 == 1;
            earlier.time < fence.barrier
                || fence.warp == earlier.warp && (is_own || earlier.time < fence.warp_met)
        })
    }
}
