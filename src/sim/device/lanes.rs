//! The 32 lanes of a warp, and their registers.

use crate::sim::arithmetic::Apply;
use crate::sim::memory::Mark;
use crate::sim::program::Site;

pub const WARP: usize = 32;

/// One bit for each lane.
pub type Mask = u32;

/// One value for each lane.
pub type Lanes = [u64; WARP];

/// The lanes in a mask, lowest first.
#[inline(always)]
pub fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
pub fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % WARP
}

/// The lanes whose value passes a test.
#[inline(always)]
pub fn select(values: &Lanes, test: impl Fn(u64) -> bool) -> Mask {
    let mut mask = 0;
    for (lane, &value) in values.iter().enumerate() {
        mask |= Mask::from(test(value)) << lane;
    }
    mask
}

/// Splits a mask into groups of lanes that have the same value.
pub fn groups(values: &Lanes, mut mask: Mask) -> impl Iterator<Item = (u64, Mask)> {
    std::iter::from_fn(move || {
        let shared = (mask != 0).then(|| values[first(mask)])?;
        let group = mask & select(values, |value| value == shared);
        mask &= !group;
        Some((shared, group))
    })
}

#[inline(always)]
pub fn blend(into: &mut Lanes, from: &Lanes, mask: Mask) {
    for lane in each(mask) {
        into[lane] = from[lane];
    }
}

/// Idle lanes are computed too: that is faster than skipping them, and no operator can fail.
impl Apply for (&Lanes, &Lanes) {
    type Output = Lanes;

    #[inline(always)]
    fn apply(self, operator: impl Fn(u64, u64) -> u64) -> Lanes {
        let mut result = [0; WARP];
        for (lane, value) in result.iter_mut().enumerate() {
            *value = operator(self.0[lane], self.1[lane]);
        }
        result
    }
}

/// The lanes of a value that are unset, and where the first of them came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unset {
    pub lanes: Mask,
    pub mark: Mark,
    /// The load that fetched it. The address is 0 if it was never in memory.
    pub site: Site,
    pub address: u64,
    pub size: u8,
}

/// The registers of all a warp's frames.
#[derive(Default)]
pub struct Registers {
    pub values: Vec<Lanes>,
    pub unset: Vec<Unset>,
}

impl Registers {
    /// The first registers belong to no frame. Constant operands are spread out in them.
    pub const SCRATCH: usize = 2;

    pub fn reserve(&mut self, count: usize) {
        if self.values.len() < count {
            self.values.resize(count, [0; WARP]);
            self.unset.resize(count, Unset::default());
        }
    }

    /// Records which of the lanes in `mask` are now unset.
    #[inline(always)]
    pub fn mark(&mut self, register: usize, mask: Mask, unset: Unset) {
        let current = &mut self.unset[register];
        current.lanes &= !mask;
        if unset.lanes & mask != 0 {
            *current = Unset { lanes: current.lanes | unset.lanes & mask, ..unset };
        }
    }
}
