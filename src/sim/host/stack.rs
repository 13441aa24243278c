//! The host's frames: their registers and their slots.

use crate::sim::bytecode::address::{self, Region};
use crate::sim::bytecode::{Operand, Reg, Variable};
use crate::sim::limits;
use crate::sim::memory::{Mark, SET, Store};
use crate::sim::program::{Routine, Site};

/// A stack address holds the slot's number and a few bits that count calls, which expose most
/// pointers into frames that have ended.
const TAG_BITS: u32 = 4;
/// How far apart the addresses of a frame's slots are.
pub const SLOT_STRIDE: i64 = 1 << (TAG_BITS + address::OFFSET_BITS);
/// How many loads of unset values are remembered, for messages.
const REMEMBERED_LOADS: u32 = 256;

#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    pub bits: u64,
    /// 0 if it is set. Otherwise its mark, and above that the number of the load that fetched it.
    pub unset: u32,
}

impl Value {
    #[inline(always)]
    pub fn set(bits: u64) -> Self {
        Self { bits, unset: SET.into() }
    }

    #[inline(always)]
    pub fn mark(self) -> Mark {
        self.unset as Mark
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct UnsetLoad {
    number: u32,
    pub site: Site,
    pub address: u64,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub routine: Routine<'a>,
    /// The instruction that is running.
    pub pc: usize,
    pub first_register: usize,
    first_slot: usize,
    first_byte: usize,
    /// The learner's call that led here.
    blame: Site,
}

impl Frame<'_> {
    #[inline(always)]
    pub fn site_at(&self, pc: usize) -> Site {
        self.routine.layout.sites[pc].or(self.blame)
    }
}

#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub variable: &'a Variable,
    /// Where it starts in the stack's bytes.
    pub start: usize,
    object: usize,
    /// As for an object: whether work that the host has not waited for may be using it.
    pub is_busy: bool,
}

pub struct Stack<'a> {
    pub top: Frame<'a>,
    callers: Vec<Frame<'a>>,
    pub registers: Vec<Value>,
    slots: Vec<Slot<'a>>,
    pub bytes: Store,
    calls: usize,
    loads: Vec<UnsetLoad>,
    load_count: u32,
}

/// The stack has no room for another frame.
pub struct Overflow;

impl<'a> Stack<'a> {
    /// The first frame still has to be `open`ed.
    pub fn new(routine: Routine<'a>) -> Self {
        let top = Frame {
            routine,
            pc: 0,
            first_register: 0,
            first_slot: 0,
            first_byte: 0,
            blame: Site::NONE,
        };
        Self {
            top,
            callers: Vec::new(),
            registers: Vec::new(),
            slots: Vec::new(),
            bytes: Store::default(),
            calls: 0,
            loads: vec![UnsetLoad::default(); REMEMBERED_LOADS as usize],
            load_count: 0,
        }
    }

    #[inline(always)]
    pub fn site(&self) -> Site {
        self.top.site_at(self.top.pc)
    }

    /// Outermost first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame<'a>> {
        self.callers.iter().chain([&self.top])
    }

    pub fn depth(&self) -> usize {
        self.callers.len()
    }

    #[inline(always)]
    pub fn get(&self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => self.registers[self.top.first_register + reg as usize],
            Operand::Const(bits) => Value::set(bits),
        }
    }

    #[inline(always)]
    pub fn put(&mut self, reg: Reg, value: Value) {
        self.registers[self.top.first_register + reg as usize] = value;
    }

    /// Makes room for a frame's registers and slots.
    #[inline(always)]
    pub fn open(&mut self, frame: &Frame<'a>) -> Result<(), Overflow> {
        let Routine { function, layout, .. } = frame.routine;
        let end_register = frame.first_register + function.registers as usize;
        let end_byte = frame.first_byte.saturating_add(layout.frame_bytes);
        if self.callers.len() >= limits::HOST_CALL_DEPTH
            || end_byte.saturating_add(end_register * size_of::<Value>()) > limits::HOST_STACK_BYTES
            || frame.first_slot + function.slots.len() > address::MAX_OBJECTS >> TAG_BITS
        {
            return Err(Overflow);
        }
        if self.registers.len() < end_register {
            self.registers.resize(end_register, Value::default());
        }
        if !function.slots.is_empty() {
            self.bytes.reserve(end_byte);
            self.calls += 1;
            for (variable, offset) in function.slots.iter().zip(&layout.slot_offsets) {
                let object = (self.slots.len() << TAG_BITS) + self.calls % (1 << TAG_BITS);
                let start = frame.first_byte + offset;
                self.slots.push(Slot { variable, start, object, is_busy: false });
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn call(&mut self, routine: Routine<'a>, args: &[Operand]) -> Result<(), Overflow> {
        let frame = Frame {
            routine,
            pc: 0,
            first_register: self.top.first_register + self.top.routine.function.registers as usize,
            first_slot: self.slots.len(),
            first_byte: self.top.first_byte + self.top.routine.layout.frame_bytes,
            blame: self.site(),
        };
        self.open(&frame)?;
        for (reg, &arg) in args.iter().take(routine.function.registers as usize).enumerate() {
            self.registers[frame.first_register + reg] = self.get(arg);
        }
        self.callers.push(std::mem::replace(&mut self.top, frame));
        Ok(())
    }

    /// Ends the top frame. Tells whether it had a caller.
    #[inline(always)]
    pub fn leave(&mut self) -> bool {
        self.slots.truncate(self.top.first_slot);
        self.callers.pop().map(|caller| self.top = caller).is_some()
    }

    /// One of the top frame's slots.
    #[inline(always)]
    pub fn slot(&self, slot: u32) -> Slot<'a> {
        self.slots[self.top.first_slot + slot as usize]
    }

    #[inline(always)]
    pub fn slot_address(&self, slot: u32) -> u64 {
        address::new(Region::Stack, self.slot(slot).object as u32)
    }

    /// The live slot that a stack address points into.
    #[inline(always)]
    pub fn find_slot(&self, address: u64) -> Option<Slot<'a>> {
        let object = address::object(address);
        self.slots.get(object >> TAG_BITS).filter(|slot| slot.object == object).copied()
    }

    /// Does nothing if the slot's frame has ended.
    pub fn set_busy(&mut self, address: u64, is_busy: bool) {
        if let Some(slot) = self.find_slot(address) {
            self.slots[slot.object >> TAG_BITS].is_busy = is_busy;
        }
    }

    /// The addresses of the slots that are not busy.
    pub fn idle_slots(&self) -> impl Iterator<Item = u64> {
        let idle = self.slots.iter().filter(|slot| !slot.is_busy);
        idle.map(|slot| address::new(Region::Stack, slot.object as u32))
    }

    /// The value of a load that found no value, which remembers the load.
    #[cold]
    pub fn loaded_unset(&mut self, bits: u64, mark: Mark, address: u64, size: usize) -> Value {
        self.load_count = self.load_count % 0xff_ffff + 1;
        let (number, site) = (self.load_count, self.site());
        self.loads[(number % REMEMBERED_LOADS) as usize] =
            UnsetLoad { number, site, address, size };
        Value { bits, unset: number << Mark::BITS | u32::from(mark) }
    }

    pub fn load_of(&self, value: Value) -> Option<UnsetLoad> {
        let number = value.unset >> Mark::BITS;
        Some(self.loads[(number % REMEMBERED_LOADS) as usize])
            .filter(|load| number != 0 && load.number == number)
    }
}
