//! Device memory, pooled: `cudaMalloc` and `cudaFree` take longer than most kernels.
//!
//! Launches run in order, so a freed block can go straight to the next tensor. But a listed step's
//! launches have yet to run, so its own blocks come from [`Scratch`], and older ones that it frees
//! are held until they have.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Accelerator;
use super::launcher::{LARGE_BYTES, Place};
use super::list::Command;
use super::own::Backup;
use super::scratch::Scratch;

/// With more than this lying idle, the pool gives it back before it asks for more.
pub const IDLE_BYTES: usize = 2 << 30;

/// One allocation, which returns to the pool when dropped.
pub struct Block {
    /// A block that outlives the step that made it moves to another piece.
    piece: Cell<Piece>,
    owner: Weak<Accelerator>,
    /// Counts up as blocks are made.
    pub(super) number: u64,
    /// Whether it may have changed since its backup was made.
    pub(super) is_touched: Cell<bool>,
    pub(super) backup: RefCell<Option<Backup>>,
}

/// Every block that is in use, by number.
#[derive(Default)]
pub struct Blocks {
    live: FxHashMap<u64, Weak<Block>>,
    made: u64,
}

#[derive(Clone, Copy)]
struct Piece {
    address: u64,
    bytes: usize,
    home: Home,
}

/// Where a piece goes when its block is dropped.
#[derive(Clone, Copy)]
enum Home {
    Pool,
    /// That of the open step.
    Scratch,
    /// Nowhere: it is part of an earlier step's scratch memory, which counts it as free.
    Lent,
}

/// Free addresses, by size.
type Shelves = FxHashMap<usize, Vec<u64>>;

#[derive(Default)]
pub struct Pool {
    idle: Shelves,
    step: Option<StepMemory>,
}

#[derive(Default)]
struct StepMemory {
    scratch: Scratch,
    made: Vec<Weak<Block>>,
    /// Freed, but the list may still use them.
    retired: Vec<Piece>,
    has_freed_older: bool,
}

impl Pool {
    /// For a large block, a free piece that is up to half as large again is better than a new one.
    fn size_at_hand(&self, bytes: usize) -> usize {
        let fits = |size: &usize| (bytes..=bytes + bytes / 2).contains(size);
        let idle = self.idle.iter().filter(|(_, shelf)| !shelf.is_empty()).map(|(&size, _)| size);
        let least = match &self.step {
            _ if bytes < LARGE_BYTES => None,
            Some(step) => step.scratch.returned_sizes().filter(fits).min(),
            None => idle.filter(fits).min(),
        };
        least.unwrap_or(bytes)
    }
}

impl Block {
    /// For a command that is about to be submitted: a block may move when a step ends.
    pub fn address(&self) -> u64 {
        self.is_touched.set(true);
        self.address_to_read()
    }

    /// The same, for a command that is sure not to write there. That can spare a backup.
    pub fn address_to_read(&self) -> u64 {
        self.piece.get().address
    }

    pub(super) fn bytes(&self) -> usize {
        self.piece.get().bytes
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(owner) = self.owner.upgrade() {
            owner.blocks.borrow_mut().live.remove(&self.number);
            owner.drop_backup(self);
            owner.release(self.piece.get());
        }
    }
}

impl Accelerator {
    pub fn allocate(self: &Rc<Self>, bytes: usize) -> Result<Rc<Block>> {
        self.revive()?;
        self.making_room(|| self.allocate_once(self.rounded(bytes)))
    }

    /// A loop that does not fit while it is listed goes on without lists.
    fn making_room<T>(self: &Rc<Self>, allocate: impl Fn() -> Result<T>) -> Result<T> {
        allocate().or_else(|error| if self.interrupt_turns()? { allocate() } else { Err(error) })
    }

    fn allocate_once(self: &Rc<Self>, bytes: usize) -> Result<Rc<Block>> {
        let bytes = self.pool.borrow().size_at_hand(bytes);
        let Pool { idle, step } = &mut *self.pool.borrow_mut();
        let Some(StepMemory { scratch, made, .. }) = step else {
            return Ok(self.block(self.take(idle, bytes, Place::Lasting)?, bytes, Home::Pool));
        };
        let address = scratch.take(bytes).map_or_else(|| self.grow(scratch, idle, bytes), Ok)?;
        let block = self.block(address, bytes, Home::Scratch);
        made.push(Rc::downgrade(&block));
        Ok(block)
    }

    /// A block holding these bytes from now on, even if a step is being listed.
    pub fn adopt(self: &Rc<Self>, bytes: &[u8]) -> Result<Rc<Block>> {
        self.revive()?;
        let size = self.rounded(bytes.len());
        let address = self.making_room(|| self.allocate_anew(size, Place::Lasting))?;
        let block = self.block(address, size, Home::Pool);
        self.keep_adopted(&block, bytes);
        self.launcher.upload(address, bytes)?;
        Ok(block)
    }

    pub fn upload(self: &Rc<Self>, to: &Rc<Block>, bytes: &[u8]) -> Result<()> {
        self.revive()?;
        if (self.is_listing() || self.has_journal()) && !bytes.is_empty() {
            return self.submit(Command::Upload { to: to.address(), bytes: bytes.to_vec() });
        }
        self.launcher.upload(to.address(), bytes)
    }

    pub fn download(self: &Rc<Self>, from: &Block, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.revive()?;
        self.flush()?;
        self.verify_checks()?;
        self.launcher.download(from.address_to_read() + offset as u64, bytes)
    }

    /// Eight sizes to each doubling waste little, and let similar tensors share blocks.
    /// The simulator gets the exact size, so that it sees a kernel step one element too far.
    fn rounded(&self, bytes: usize) -> usize {
        let grain = if self.is_simulated() { 1 } else { (bytes.next_power_of_two() / 16).max(512) };
        bytes.max(1).next_multiple_of(grain)
    }

    fn block(self: &Rc<Self>, address: u64, bytes: usize, home: Home) -> Rc<Block> {
        let piece = Cell::new(Piece { address, bytes, home });
        let (mut blocks, owner) = (self.blocks.borrow_mut(), Rc::downgrade(self));
        let (number, is_touched, backup) = (blocks.made, Cell::new(true), RefCell::new(None));
        let block = Rc::new(Block { piece, owner, number, is_touched, backup });
        blocks.made += 1;
        blocks.live.insert(number, Rc::downgrade(&block));
        block
    }

    pub(super) fn live_blocks(&self) -> Vec<Rc<Block>> {
        self.blocks.borrow().live.values().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn next_block_number(&self) -> u64 {
        self.blocks.borrow().made
    }

    /// Idle pieces lie among lasting ones, or else are large and lie alone.
    fn take(&self, idle: &mut Shelves, bytes: usize, place: Place) -> Result<u64> {
        let may_reuse =
            place == Place::Lasting || (place == Place::Scratch && bytes >= LARGE_BYTES);
        if let Some(address) = idle.get_mut(&bytes).filter(|_| may_reuse).and_then(Vec::pop) {
            return Ok(address);
        }
        let idle_bytes: usize = idle.iter().map(|(bytes, shelf)| bytes * shelf.len()).sum();
        if idle_bytes < self.most_idle_bytes.get()
            && let Ok(address) = self.claim(bytes, place)
        {
            return Ok(address);
        }
        self.clear(idle);
        self.claim(bytes, place)
    }

    fn claim(&self, bytes: usize, place: Place) -> Result<u64> {
        let address = self.launcher.allocate(bytes, place)?;
        self.allocations.borrow_mut().add(address, bytes);
        Ok(address)
    }

    pub(super) fn give_up(&self, address: u64) {
        self.allocations.borrow_mut().remove(address);
        self.launcher.free(address);
    }

    /// Memory outside the pool, until [`Self::give_up`].
    pub(super) fn allocate_anew(&self, bytes: usize, place: Place) -> Result<u64> {
        self.take(&mut self.pool.borrow_mut().idle, bytes, place)
    }

    fn clear(&self, idle: &mut Shelves) {
        idle.drain().flat_map(|(_, shelf)| shelf).for_each(|address| self.give_up(address));
    }

    /// Gives the card all memory that no tensor is using.
    pub fn release_idle(&self) {
        self.clear(&mut self.pool.borrow_mut().idle);
        self.drop_fences();
        // A worker lets go of it in its turn.
        self.launcher.synchronize().ok();
    }

    /// For when all memory has gone: forgets the pool's, and finds these blocks room elsewhere.
    pub(super) fn move_to_new_memory(&self, blocks: &[Rc<Block>]) -> Result<()> {
        let Pool { idle, step } = &mut *self.pool.borrow_mut();
        idle.clear();
        self.allocations.borrow_mut().clear();
        if let Some(step) = step {
            *step = StepMemory { has_freed_older: true, ..StepMemory::default() };
            step.scratch.has_shrunk = true;
        }
        // If there is no room for one, it must not keep an address that another may get.
        let piece = |address, bytes| Piece { address, bytes, home: Home::Pool };
        blocks.iter().for_each(|block| block.piece.set(piece(0, block.bytes())));
        blocks.iter().try_for_each(|block| {
            let address = self.claim(block.bytes(), Place::Lasting)?;
            block.piece.set(piece(address, block.bytes()));
            Ok(())
        })
    }

    fn grow(&self, scratch: &mut Scratch, idle: &mut Shelves, bytes: usize) -> Result<u64> {
        let has_room = scratch.surplus_bytes() < self.most_idle_bytes.get();
        let place = if scratch.is_pooled { Place::Lasting } else { Place::Scratch };
        let address = match has_room.then(|| self.take(idle, bytes, place)) {
            Some(Ok(address)) => address,
            _ => {
                for (_, unused) in scratch.shed_unused() {
                    self.give_up(unused);
                }
                self.take(idle, bytes, place)?
            }
        };
        scratch.add(bytes, address);
        Ok(address)
    }

    fn release(&self, piece: Piece) {
        let Pool { idle, step } = &mut *self.pool.borrow_mut();
        match (piece.home, step) {
            (Home::Lent, _) => {}
            (Home::Scratch, Some(step)) => step.scratch.give_back(piece.bytes, piece.address),
            (_, Some(step)) => step.retired.push(piece),
            _ => self.shelve(idle, piece.bytes, piece.address),
        }
    }

    fn shelve(&self, idle: &mut Shelves, bytes: usize, address: u64) {
        if self.is_simulated() {
            // A fresh block starts unset, so the simulator sees a kernel read what nothing wrote.
            self.give_up(address);
        } else {
            idle.entry(bytes).or_default().push(address);
        }
    }

    /// Until [`Self::close_scratch`], new blocks come from this.
    pub(super) fn open_scratch(&self, scratch: Scratch) {
        self.pool.borrow_mut().step = Some(StepMemory { scratch, ..StepMemory::default() });
    }

    /// Whether scratch memory has gone away since this was last asked.
    pub(super) fn scratch_has_shrunk(&self) -> bool {
        let step = &mut self.pool.borrow_mut().step;
        step.as_mut().is_some_and(|step| std::mem::take(&mut step.scratch.has_shrunk))
    }

    /// To be called when all that was listed has been launched.
    pub(super) fn release_retired(&self) {
        let Pool { idle, step: Some(step) } = &mut *self.pool.borrow_mut() else { return };
        step.has_freed_older |= !step.retired.is_empty();
        step.retired.drain(..).for_each(|piece| self.shelve(idle, piece.bytes, piece.address));
        step.made.retain(|block| block.strong_count() > 0);
    }

    /// Ends a step whose list has been launched. Blocks that outlive it, such as a loss that a script
    /// kept, stay where they are until [`Self::reclaim`]. Also says whether the step left just the
    /// blocks as it found.
    pub(super) fn close_scratch(&self) -> (Scratch, bool) {
        self.release_retired();
        let step = self.pool.borrow_mut().step.take();
        let StepMemory { mut scratch, made, has_freed_older, .. } = step.unwrap_or_default();
        scratch.end_step();
        for block in made.iter().filter_map(Weak::upgrade) {
            block.piece.update(|piece| Piece { home: Home::Lent, ..piece });
        }
        let is_self_contained = made.is_empty() && !has_freed_older;
        scratch.lent = made;
        (scratch, is_self_contained)
    }

    /// Copies the blocks that lie in some scratch memory out of the next step's way.
    pub(super) fn reclaim(&self, scratch: &mut Scratch) {
        for block in std::mem::take(&mut scratch.lent).iter().filter_map(Weak::upgrade) {
            let Piece { address: from, bytes, .. } = block.piece.get();
            let to = self.take(&mut self.pool.borrow_mut().idle, bytes, Place::Lasting);
            let copy = |to| self.run_now(Command::Copy { to, from, bytes }).map(|()| to);
            // With no room for a copy, the block keeps the piece that it has.
            let address = to.and_then(copy).unwrap_or_else(|_| {
                scratch.shed(bytes, from);
                from
            });
            block.piece.set(Piece { address, bytes, home: Home::Pool });
        }
    }

    /// Gives up a run's scratch memory. Blocks that lie in it keep their pieces.
    pub(super) fn dissolve(&self, scratch: &mut Scratch) {
        let lent = std::mem::take(&mut scratch.lent);
        let keep_piece = |block: Rc<Block>| {
            block.piece.update(|piece| Piece { home: Home::Pool, ..piece });
            block.address_to_read()
        };
        let kept: FxHashSet<u64> = lent.iter().filter_map(Weak::upgrade).map(keep_piece).collect();
        for (bytes, address) in scratch.shed_unused() {
            match bytes < LARGE_BYTES && !scratch.is_pooled {
                _ if kept.contains(&address) => {}
                true => self.give_up(address),
                false => self.release(Piece { address, bytes, home: Home::Pool }),
            }
        }
    }
}
