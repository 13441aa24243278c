//! Copies of blocks, to go back to when a worker has ended.
//!
//! A copy lies on the card if that outlives the worker and has room, and otherwise on the host. A block
//! knows whether a command has named it since, so each is copied only as often as it may have changed.

use std::rc::Rc;

use anyhow::Result;

use crate::tensor::POISON;
use crate::tensor::gpu::launcher::Place;
use crate::tensor::gpu::list::Command;
use crate::tensor::gpu::{Accelerator, Block};

pub enum Backup {
    Card(u64),
    Host(Vec<u8>),
}

impl Accelerator {
    /// Brings these blocks' copies up to date. If this fails, a block has no copy or a whole one.
    pub(super) fn back_up(&self, blocks: &[Rc<Block>]) -> Result<()> {
        let on_card = self.supervisor()?.shares_memory();
        let stale = blocks.iter().filter(|it| it.is_touched.get() || it.backup.borrow().is_none());
        // After this no fault can come before the copies, so there is no need to wait for them.
        self.launcher.synchronize()?;
        for block in stale {
            let (from, bytes) = (block.address_to_read(), block.bytes());
            let room = match block.backup.take() {
                Some(Backup::Card(address)) => Some(address),
                _ => on_card.then(|| self.launcher.allocate(bytes, Place::Backup).ok()).flatten(),
            };
            block.backup.replace(Some(match room {
                Some(to) => self
                    .launcher
                    .run(&Command::Copy { to, from, bytes })
                    .map(|()| Backup::Card(to))?,
                None => {
                    let mut copy = Vec::new();
                    copy.try_reserve_exact(bytes)?;
                    copy.resize(bytes, 0);
                    self.launcher.download(from, &mut copy)?;
                    Backup::Host(copy)
                }
            }));
            block.is_touched.set(false);
        }
        Ok(())
    }

    /// Where the worker owns the memory, it must not end with the only copy of anything.
    pub(super) fn back_up_if_resident(&self) -> Result<()> {
        if self.supervisor()?.shares_memory() { Ok(()) } else { self.back_up(&self.live_blocks()) }
    }

    /// Puts every copy back, in new memory if the old has gone with a worker. A block that has none
    /// and was made since `first_new` is filled with NaN, since the work that was to fill it is lost.
    pub(super) fn restore(&self, first_new: u64) -> Result<()> {
        let blocks = self.live_blocks();
        if !self.supervisor()?.shares_memory() {
            self.safety.fences.take();
            self.safety.moves.update(|moves| moves + 1);
            self.move_to_new_memory(&blocks)?;
        }
        for block in &blocks {
            let (to, bytes) = (block.address_to_read(), block.bytes());
            match &*block.backup.borrow() {
                Some(Backup::Card(from)) => {
                    self.launcher.run(&Command::Copy { to, from: *from, bytes })?;
                }
                Some(Backup::Host(copy)) => self.launcher.upload(to, copy)?,
                None if block.number >= first_new => {
                    self.launcher.upload(to, &vec![POISON; bytes])?
                }
                None => {}
            }
        }
        self.launcher.synchronize()
    }

    /// Frees the copies, unless they are all that would outlive the worker.
    pub(in crate::tensor::gpu) fn drop_backups(&self) {
        if !self.has_journal() && self.supervisor().is_ok_and(|it| it.shares_memory()) {
            self.live_blocks().iter().for_each(|block| self.drop_backup(block));
        }
    }

    pub(in crate::tensor::gpu) fn drop_backup(&self, block: &Block) {
        if let Some(Backup::Card(address)) = block.backup.take() {
            self.give_up(address);
        }
    }
}
