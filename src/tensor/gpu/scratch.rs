//! Memory for the tensors that a training step makes.
//!
//! A graph holds addresses, so equal steps must get equal ones. Here every step starts with all of
//! the memory free, and an address depends only on what the step has taken and returned so far.

use std::collections::VecDeque;
use std::rc::Weak;

use rustc_hash::FxHashMap;

use super::Block;

/// To write a piece anew, a command must wait for all that read it before. So the last few pieces
/// of each size to be returned rest, and unrelated commands stay free to run side by side.
const MOST_RESTING: usize = 16;
const RESTING_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Scratch {
    /// By the size of their pieces.
    shelves: FxHashMap<usize, Shelf>,
    /// The most that one step has used.
    peak_bytes: usize,
    /// Set when a piece leaves. A graph that was recorded before then may still name it.
    pub has_shrunk: bool,
    /// The blocks that have outlived its last step, and still lie in it.
    pub lent: Vec<Weak<Block>>,
    /// Whether its pieces come from the pool. Those of `train` lie apart, for learners' kernels.
    pub is_pooled: bool,
}

#[derive(Default)]
struct Shelf {
    addresses: Vec<u64>,
    /// How many of those this step has used, from the first on.
    used: usize,
    /// Used by this step, and free again, oldest first.
    returned: VecDeque<u64>,
}

impl Scratch {
    pub fn is_empty(&self) -> bool {
        self.shelves.is_empty()
    }

    pub fn take(&mut self, bytes: usize) -> Option<u64> {
        let shelf = self.shelves.get_mut(&bytes)?;
        if shelf.returned.len() > MOST_RESTING.min(RESTING_BYTES / bytes) {
            return shelf.returned.pop_front();
        }
        let address = *shelf.addresses.get(shelf.used)?;
        shelf.used += 1;
        Some(address)
    }

    /// The sizes of the pieces that this step has returned.
    pub fn returned_sizes(&self) -> impl Iterator<Item = usize> {
        self.shelves.iter().filter(|(_, shelf)| !shelf.returned.is_empty()).map(|(&bytes, _)| bytes)
    }

    /// Adds a piece that the step is using, because [`Self::take`] had none.
    pub fn add(&mut self, bytes: usize, address: u64) {
        let shelf = self.shelves.entry(bytes).or_default();
        shelf.addresses.push(address);
        shelf.used += 1;
    }

    pub fn give_back(&mut self, bytes: usize, address: u64) {
        self.shelves.entry(bytes).or_default().returned.push_back(address);
    }

    /// Makes all of the memory free.
    pub fn end_step(&mut self) {
        let used = self.shelves.iter().map(|(bytes, shelf)| bytes * shelf.used).sum();
        self.peak_bytes = self.peak_bytes.max(used);
        for shelf in self.shelves.values_mut() {
            shelf.used = 0;
            shelf.returned.clear();
        }
    }

    /// How much more it holds than two of its largest steps need. Steps of ever new shapes add to it.
    pub fn surplus_bytes(&self) -> usize {
        let held = self.shelves.iter().map(|(bytes, shelf)| bytes * shelf.addresses.len());
        if self.peak_bytes == 0 {
            0
        } else {
            held.sum::<usize>().saturating_sub(2 * self.peak_bytes)
        }
    }

    /// Gives up the pieces that this step has not used, as their sizes and addresses.
    pub fn shed_unused(&mut self) -> Vec<(usize, u64)> {
        let mut shed = Vec::new();
        for (&bytes, shelf) in &mut self.shelves {
            shed.extend(shelf.addresses.drain(shelf.used..).map(|address| (bytes, address)));
        }
        self.has_shrunk |= !shed.is_empty();
        shed
    }

    /// Gives up one piece, between steps.
    pub fn shed(&mut self, bytes: usize, address: u64) {
        self.shelves.entry(bytes).or_default().addresses.retain(|&known| known != address);
        self.has_shrunk = true;
    }
}
