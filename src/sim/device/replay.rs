//! Runs parts of a launch again, for the debugger, and shows it a warp.
//!
//! Blocks run in order on one core. A *group* is a block together with any that it waits for, and
//! so the least that can run by itself.

use std::ops::{ControlFlow, Range};

use super::block::BlockState;
use super::execute::Executor;
use super::lanes::{Mask, WARP, has};
use super::observers::{Access, Event};
use super::overlay::Overlay;
use super::warp::{Frame, Path, Warp};
use super::worker::Worker;
use super::{Halt, Job};
use crate::report::Diagnostic;
use crate::sim::bytecode::address::{self, Region};
use crate::sim::bytecode::{Instr, Operand, Reg, Scalar, Storage};
use crate::sim::memory::{ObjectId, Word};
use crate::sim::outcome::Outcome;
use crate::sim::program::{Routine, Site};
use crate::system::interrupt::Interrupted;

/// What one run of the whole launch tells about it.
pub struct Survey {
    pub outcome: Outcome,
    /// The groups of several blocks.
    pub groups: Vec<Range<u64>>,
    /// How many blocks started. A finding may have stopped the launch.
    pub blocks: u64,
    /// The objects that it started over for. With these, no later run has to.
    tracked: Vec<ObjectId>,
}

/// Is shown a warp before each instruction, and again with each access that the instruction makes.
pub type Watcher<'w> = &'w mut (dyn FnMut(&WarpView, Option<&Access>) -> ControlFlow<()> + Send);

impl Job<'_> {
    pub fn survey(&self) -> Result<(Survey, Overlay), Interrupted> {
        let mut tracked = Vec::new();
        loop {
            let mut worker = Worker::new(self, &tracked, false, None);
            let (mut blocks, mut groups, mut ran) = (0..self.shape.blocks(), Vec::new(), Ok(()));
            while !blocks.is_empty() && ran.is_ok() {
                let start = blocks.start;
                ran = worker.run_group(&mut blocks);
                groups.extend((blocks.start > start + 1).then_some(start..blocks.start));
            }
            match ran {
                Err(Halt::Interrupted) => return Err(Interrupted),
                Err(Halt::StartOver(object)) => tracked.push(object),
                _ => {
                    let (outcome, overlay) = worker.finish();
                    return Ok((
                        Survey { outcome, groups, blocks: blocks.start, tracked },
                        overlay,
                    ));
                }
            }
        }
    }

    /// Runs the groups that start within `blocks`, on a memory that the earlier ones have been
    /// committed to. The watcher sees those from some block on.
    pub fn replay(
        &self,
        survey: &Survey,
        blocks: Range<u64>,
        mut watcher: Option<(u64, Watcher)>,
    ) -> Result<Overlay, Interrupted> {
        let mut worker = Worker::new(self, &survey.tracked, false, None);
        let mut left = blocks.start..self.shape.blocks();
        while left.start < blocks.end.min(survey.blocks) {
            if let Some((_, watcher)) = watcher.take_if(|(first, _)| *first <= left.start) {
                worker.observers.probe = Some(Box::new(move |event| match event {
                    Event::Instruction(warp) => watcher(&WarpView::of(warp), None),
                    Event::Access(warp, access) => watcher(&WarpView::of(warp), Some(access)),
                    _ => ControlFlow::Continue(()),
                }));
            }
            match worker.run_group(&mut left) {
                Ok(()) => {}
                Err(Halt::Interrupted) => return Err(Interrupted),
                Err(_) => break,
            }
        }
        Ok(std::mem::take(&mut worker.overlay))
    }
}

/// A function that some lanes are in.
#[derive(Clone, Debug)]
pub struct Call {
    pub function: u32,
    pub pc: u32,
    pub site: Site,
    /// How many calls lead to it.
    pub depth: u32,
    pub first_register: usize,
    /// The address of each of its slots.
    pub slots: Vec<u64>,
}

/// A warp, some of whose lanes are about to run an instruction.
pub struct WarpView<'v> {
    worker: &'v Worker<'v>,
    block: &'v BlockState,
    warp: &'v Warp<'v>,
    path: &'v Path<'v>,
}

impl<'v> WarpView<'v> {
    fn of(executor: &'v Executor) -> Self {
        let Executor { worker, block, warp, path, .. } = executor;
        Self { worker, block, warp, path }
    }

    pub fn block(&self) -> u64 {
        self.block.number
    }

    /// The number in the block of lane 0's thread.
    pub fn first_thread(&self) -> usize {
        self.warp.number * WARP
    }

    pub fn active(&self) -> Mask {
        self.path.mask
    }

    pub fn routine(&self) -> Routine<'v> {
        self.path.frame.routine
    }

    pub fn pc(&self) -> u32 {
        self.path.pc
    }

    pub fn instr(&self) -> &'v Instr {
        self.path.instr()
    }

    pub fn site(&self) -> Site {
        self.path.site()
    }

    /// How many calls that were not inlined lead here.
    pub fn depth(&self) -> u32 {
        self.path.frame.depth
    }

    /// The position among the warp's registers of one of the running function's.
    pub fn register(&self, register: Reg) -> usize {
        self.path.frame.first_register + register as usize
    }

    /// The registers that the instruction gives values to, which may be a callee's or a caller's.
    pub fn written(&self) -> Range<usize> {
        let frame = &self.path.frame;
        let (first, own) = match (self.instr(), &frame.caller) {
            (Instr::Call { args, .. }, _) => (frame.end_register(), 0..args.len() as Reg),
            (Instr::Return { .. }, Some((caller, pc))) => {
                (caller.first_register, caller.routine.function.code[*pc as usize].written())
            }
            (instr, _) => (frame.first_register, instr.written()),
        };
        first + own.start as usize..first + own.end as usize
    }

    /// If the instruction is a return, the caller's function and its call.
    pub fn returns_to(&self) -> Option<(u32, u32)> {
        let (caller, pc) = self.path.frame.caller.as_ref()?;
        matches!(self.instr(), Instr::Return { .. }).then_some((caller.routine.index, *pc))
    }

    /// `register` is a position among the warp's.
    pub fn word(&self, register: usize, lane: usize) -> Word {
        let registers = &self.warp.storage.registers;
        let is_set = !has(registers.unset[register].lanes, lane);
        Word { bits: registers.values[register][lane], is_set }
    }

    pub fn operand(&self, operand: Operand, lane: usize) -> Word {
        match operand {
            Operand::Reg(register) => self.word(self.register(register), lane),
            Operand::Const(bits) => Word::of(bits),
        }
    }

    /// The calls that the active lanes are in, innermost first.
    pub fn calls(&self) -> Vec<Call> {
        calls_of(self.path)
    }

    /// The same for all lanes that have not left the kernel, the active ones first.
    pub fn all_calls(&self) -> Vec<(Mask, Vec<Call>)> {
        self.paths().map(|path| (path.mask, calls_of(path))).collect()
    }

    fn paths(&self) -> impl Iterator<Item = &Path<'v>> {
        [self.path].into_iter().chain(&self.warp.paths)
    }

    /// What a lane would load, from an address that the caller knows to be within its object.
    pub fn read(&self, address: u64, ty: Scalar, lane: usize) -> Option<Word> {
        let (job, at) = (self.worker.job, usize::try_from(address::offset(address)).ok()?);
        if address::region(address) == Region::Local {
            let path = self.paths().find(|path| has(path.mask, lane))?;
            let (_, start) = path.frame.find_slot(address)?;
            return self.warp.storage.local.get(lane)?.word(start + at, ty);
        }
        let index = address::object(address);
        let global = job.program.module().globals.get(index);
        match global.filter(|_| address::region(address) == Region::Global).map(|it| it.storage) {
            Some(storage @ (Storage::Shared | Storage::DynamicShared)) => {
                let store = self.block.shared_store(index, storage);
                store.map_or(Some(Word::UNSET), |store| store.word(at, ty))
            }
            _ => self.worker.overlay.word(job.memory, job.globals.object(address)?, at, ty),
        }
    }

    /// The size of what only a running kernel has: a local variable, or an allocation of its own.
    pub fn size_of(&self, address: u64, lane: usize) -> Option<u64> {
        if address::region(address) == Region::Local {
            let path = self.paths().find(|path| has(path.mask, lane))?;
            return Some(path.frame.find_slot(address)?.0.size);
        }
        let job = self.worker.job;
        let made = job.globals.object(address)?.checked_sub(job.memory.objects.len())?;
        Some(self.worker.overlay.created.get(made)?.len() as u64)
    }

    /// Whether this run has come upon a finding yet, though it may be worded differently in the end.
    pub fn has_found(&self, finding: &Diagnostic) -> bool {
        let place = |it: &Diagnostic| (it.kind, it.labels.first().map(|label| label.bytes.clone()));
        let mut so_far = self.worker.findings.iter().chain(self.worker.suspects.findings.iter());
        so_far.any(|found| place(found) == place(finding))
    }
}

fn calls_of(path: &Path) -> Vec<Call> {
    let call = |(frame, pc): (&Frame, u32)| Call {
        function: frame.routine.index,
        pc,
        site: frame.site(pc),
        depth: frame.depth,
        first_register: frame.first_register,
        slots: (0..frame.routine.function.slots.len() as u32)
            .map(|slot| frame.slot_address(slot))
            .collect(),
    };
    path.frames().map(call).collect()
}
