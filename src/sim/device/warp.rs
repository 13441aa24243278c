//! A warp: its registers, its local memory, and where each of its lanes has got to.
//!
//! Lanes that are at the same instruction form a [`Path`]. The earliest path runs first, so lanes
//! that parted at a branch meet again as soon as they can. A path that has to wait steps aside for
//! the others, as on a GPU with independent thread scheduling.

use std::cmp::Ordering;
use std::rc::Rc;

use super::lanes::{Mask, Registers, WARP};
use super::order::WarpClock;
use super::signals::WarpSignals;
use crate::sim::bytecode::address::{self, Region};
use crate::sim::bytecode::{Instr, Variable};
use crate::sim::memory::Store;
use crate::sim::program::{Routine, Site};

/// One call. Paths in different calls can use the same registers, since their lanes differ.
pub struct Frame<'p> {
    pub routine: Routine<'p>,
    pub caller: Option<(Rc<Frame<'p>>, u32)>,
    pub depth: u32,
    pub first_register: usize,
    /// Where its slots start in each lane's local memory, and how many slots its callers have.
    pub first_byte: usize,
    pub first_slot: usize,
    /// The learner's call that led here.
    pub blame: Site,
}

/// A local address holds the slot's number and a few bits of its function's, which expose most
/// pointers into frames that have ended.
const TAG_BITS: u32 = 6;

impl<'p> Frame<'p> {
    pub fn of_kernel(routine: Routine<'p>) -> Rc<Self> {
        Rc::new(Self {
            routine,
            caller: None,
            depth: 0,
            first_register: 0,
            first_byte: 0,
            first_slot: 0,
            blame: Site::NONE,
        })
    }

    pub fn call(self: &Rc<Self>, routine: Routine<'p>, pc: u32) -> Rc<Self> {
        Rc::new(Self {
            routine,
            caller: Some((self.clone(), pc)),
            depth: self.depth + 1,
            first_register: self.end_register(),
            first_byte: self.end_byte(),
            first_slot: self.first_slot + self.routine.function.slots.len(),
            blame: self.site(pc),
        })
    }

    pub fn end_register(&self) -> usize {
        self.first_register + self.routine.function.registers as usize
    }

    pub fn end_byte(&self) -> usize {
        self.first_byte.saturating_add(self.routine.layout.frame_bytes)
    }

    pub fn site(&self, pc: u32) -> Site {
        self.routine.layout.sites[pc as usize].or(self.blame)
    }

    fn tag(&self) -> u32 {
        self.routine.index % (1 << TAG_BITS)
    }

    pub fn slot_address(&self, slot: u32) -> u64 {
        address::new(Region::Local, (self.first_slot as u32 + slot) << TAG_BITS | self.tag())
    }

    /// The live variable that a local address points into, and its first byte in local memory.
    pub fn find_slot(&self, address: u64) -> Option<(&'p Variable, usize)> {
        let object = address::object(address);
        let mut frame = self;
        while frame.first_slot > object >> TAG_BITS {
            frame = &frame.caller.as_ref()?.0;
        }
        let slot = (object >> TAG_BITS) - frame.first_slot;
        let variable = frame.routine.function.slots.get(slot)?;
        let start = frame.first_byte + frame.routine.layout.slot_offsets[slot];
        (object as u32 % (1 << TAG_BITS) == frame.tag()).then_some((variable, start))
    }

    /// The frame at `depth` in this chain of calls, and the instruction that it is at.
    pub fn ancestor(&self, mut pc: u32, depth: u32) -> (&Self, u32) {
        let mut frame = self;
        while let Some((caller, call)) = frame.caller.as_ref().filter(|_| frame.depth > depth) {
            (frame, pc) = (caller, *call);
        }
        (frame, pc)
    }
}

/// Orders two places by the calls that led to them, outermost first.
fn compare((a, a_pc): (&Frame, u32), (b, b_pc): (&Frame, u32)) -> Ordering {
    if std::ptr::eq(a, b) {
        return a_pc.cmp(&b_pc);
    }
    if a.depth != b.depth {
        let depth = a.depth.min(b.depth);
        return compare(a.ancestor(a_pc, depth), b.ancestor(b_pc, depth))
            .then(a.depth.cmp(&b.depth));
    }
    let callers = match (&a.caller, &b.caller) {
        (Some((a, a_call)), Some((b, b_call))) => compare((a, *a_call), (b, *b_call)),
        _ => Ordering::Equal,
    };
    callers.then(a.routine.index.cmp(&b.routine.index)).then(a_pc.cmp(&b_pc))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    /// Going round a loop that only another thread can end.
    Spinning,
    /// At a shuffle, a vote or `__syncwarp`.
    AtExchange,
    AtBarrier,
}

#[derive(Clone)]
pub struct Path<'p> {
    pub frame: Rc<Frame<'p>>,
    pub pc: u32,
    pub mask: Mask,
    pub state: State,
}

impl<'p> Path<'p> {
    pub fn instr(&self) -> &'p Instr {
        &self.frame.routine.function.code[self.pc as usize]
    }

    pub fn site(&self) -> Site {
        self.frame.site(self.pc)
    }

    /// The calls that it is in, the innermost first, each with the instruction that it is at.
    pub fn frames(&self) -> impl Iterator<Item = (&Frame<'p>, u32)> {
        std::iter::successors(Some((&*self.frame, self.pc)), |(frame, _)| {
            frame.caller.as_ref().map(|(caller, pc)| (&**caller, *pc))
        })
    }

    /// The instruction of the kernel itself that the path is at, or in a call from.
    pub fn kernel_pc(&self) -> u32 {
        self.frame.ancestor(self.pc, 0).1
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        compare((&self.frame, self.pc), (&other.frame, other.pc))
    }
}

/// What a warp needs only while it runs. It is handed on to later warps.
#[derive(Default)]
pub struct Storage {
    pub registers: Registers,
    /// Each lane's slots. Empty until a frame has some.
    pub local: Vec<Store>,
}

pub struct Warp<'p> {
    pub number: usize,
    /// The lanes that exist, and those of them that have not left the kernel.
    pub threads: Mask,
    pub live: Mask,
    /// For each lane that has left, the `Return` that it left by.
    pub exits: [u32; WARP],
    pub paths: Vec<Path<'p>>,
    pub storage: Storage,
    pub clock: WarpClock,
    pub signals: Option<Box<WarpSignals>>,
    /// The last few addresses that were polled, and how often in a row one of them was.
    pub polled: [u64; 4],
    pub polls: u32,
}

impl<'p> Warp<'p> {
    pub fn new(number: usize, threads: Mask, storage: Storage) -> Self {
        Self {
            number,
            threads,
            live: threads,
            exits: [0; WARP],
            paths: Vec::new(),
            storage,
            clock: WarpClock::default(),
            signals: None,
            polled: [0; 4],
            polls: 0,
        }
    }

    /// `None` if it has been given up already.
    pub fn give_up_storage(&mut self) -> Option<Storage> {
        Some(std::mem::take(&mut self.storage))
            .filter(|storage| !storage.registers.unset.is_empty())
    }

    /// Adds a path, or adds its lanes to one that is at the same place.
    pub fn park(&mut self, path: Path<'p>) {
        let is_same = |other: &&mut Path| {
            other.pc == path.pc && other.state == path.state && path.compare(other).is_eq()
        };
        match self.paths.iter_mut().find(is_same) {
            Some(other) => other.mask |= path.mask,
            None => self.paths.push(path),
        }
    }

    /// Takes the earliest path that can run. With it comes the instruction of its frame at which
    /// it would catch up with another.
    pub fn take_earliest(&mut self) -> Option<(Path<'p>, u32)> {
        let ready = self.paths.iter().enumerate().filter(|(_, path)| path.state == State::Ready);
        let (index, _) = ready.min_by(|(_, a), (_, b)| a.compare(b))?;
        let path = self.paths.swap_remove(index);
        let mut meeting = u32::MAX;
        for other in self.paths.iter().filter(|other| other.state == State::Ready) {
            let (frame, pc) = other.frame.ancestor(other.pc, path.frame.depth);
            if compare((frame, 0), (&path.frame, 0)).is_eq() {
                meeting = meeting.min(pc + u32::from(other.frame.depth > frame.depth));
            }
        }
        Some((path, meeting))
    }

    /// Takes all the paths that are in a state.
    pub fn take_all(&mut self, state: State) -> Vec<Path<'p>> {
        self.paths.extract_if(.., |path| path.state == state).collect()
    }

    /// Notes a look at an address that another thread is expected to change.
    pub fn poll(&mut self, address: u64) {
        if self.polled.contains(&address) {
            self.polls += 1;
        } else {
            self.polled.rotate_right(1);
            self.polled[0] = address;
            self.polls = 0;
        }
    }
}
