//! Which commands of a list must wait for which.
//!
//! A command waits for the last one that wrote the memory it uses, and to write also for those that
//! have read it since. A graph runs all else side by side: a weight's gradient and its update beside
//! the rest of the backward pass, and a network's branches beside each other.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Accelerator;
use super::list::{Command, Launch};
use crate::cuda::Arg;

/// cuBLAS needs one for each product that is under way.
const WORKSPACES: usize = 2;
/// A list is ordered in stretches of this length, one after another.
const STRETCH: usize = if cfg!(test) { 128 } else { 2048 };

/// A command's place in a graph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The positions of the commands that it waits for. None of them waits for another of them.
    pub after: Vec<usize>,
    pub workspace: usize,
}

/// The allocations that a command names, each with whether it may write there. `None` if it may
/// touch anything.
pub type Footprint = Option<Vec<(u64, bool)>>;

/// Where the allocations that hold blocks start and end.
#[derive(Default)]
pub struct Allocations {
    ends: BTreeMap<u64, u64>,
    /// How many have gone. Footprints from before then may be out of date.
    pub losses: u64,
}

impl Allocations {
    pub fn add(&mut self, address: u64, bytes: usize) {
        self.ends.insert(address, address + bytes as u64);
    }

    pub fn remove(&mut self, address: u64) {
        self.ends.remove(&address);
        self.losses += 1;
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.losses += 1;
    }

    fn around(&self, address: u64) -> Option<u64> {
        let (&start, &end) = self.ends.range(..=address).next_back()?;
        (address < end).then_some(start)
    }
}

impl Accelerator {
    pub(super) fn footprint(&self, command: &Command) -> Footprint {
        let allocations = self.allocations.borrow();
        let named = match *command {
            Command::Launch(ref launch) => self.named_by(launch, &allocations)?,
            Command::Multiply { ref product, bias, .. } => vec![
                (product.out.address, true),
                (product.a.address, false),
                (product.b.address, false),
                (bias.map_or(0, |bias| bias.address), false),
            ],
            Command::Convolve(_, _, [a, b, out, workspace]) => {
                vec![(a, false), (b, false), (out, true), (workspace, true)]
            }
            Command::Upload { to, .. } => vec![(to, true)],
            Command::Copy { to, from, .. } => vec![(to, true), (from, false)],
        };
        let named = named.into_iter().filter(|&(address, _)| address != 0);
        named.map(|(address, writes)| Some((allocations.around(address)?, writes))).collect()
    }

    /// Any word of a struct that points into an allocation counts as written through.
    fn named_by(&self, launch: &Launch, allocations: &Allocations) -> Footprint {
        let (only_read, mut named) = (self.only_read_by(launch.kernel)?, Vec::new());
        for (position, arg) in launch.args.iter().enumerate() {
            match arg {
                Arg::Pointer(address) => named.push((*address, !only_read.contains(&position))),
                Arg::Bytes(bytes) => {
                    let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
                    let pointers = words.filter(|&word| allocations.around(word).is_some());
                    named.extend(pointers.map(|address| (address, true)));
                }
                _ => {}
            }
        }
        Some(named)
    }
}

/// The order that is right whatever the commands touch.
pub fn in_single_file(count: usize) -> Vec<Turn> {
    let after = |position: usize| Vec::from_iter(position.checked_sub(1));
    (0..count).map(|position| Turn { after: after(position), workspace: 0 }).collect()
}

/// The freest order that gives the results of the single file.
pub fn side_by_side(commands: &[Command], footprints: &[Footprint]) -> Vec<Turn> {
    let (mut turns, mut stretch) = (Vec::new(), Stretch::default());
    for (position, (command, footprint)) in commands.iter().zip(footprints).enumerate() {
        turns.push(match footprint {
            Some(footprint) if position - stretch.start < STRETCH => {
                stretch.add(footprint, matches!(command, Command::Multiply { .. }))
            }
            _ => std::mem::replace(&mut stretch, Stretch::from_barrier(position)).end(),
        });
    }
    turns
}

/// The commands from one barrier up to the next. Its own positions count from `start`.
#[derive(Default)]
struct Stretch {
    start: usize,
    has_barrier: bool,
    /// For each command, itself and all that it waits for, however indirectly.
    behind: Vec<Positions>,
    /// By allocation, the last command to write there, and those that have read it since.
    users: FxHashMap<u64, (Option<usize>, Vec<usize>)>,
    last_products: [Option<usize>; WORKSPACES],
}

#[derive(Clone, Copy)]
struct Positions([u64; STRETCH / 64]);

impl Positions {
    const NONE: Self = Self([0; _]);

    fn has(&self, position: usize) -> bool {
        self.0[position / 64] >> (position % 64) & 1 == 1
    }

    fn with(mut self, position: usize) -> Self {
        self.0[position / 64] |= 1 << (position % 64);
        self
    }
}

impl Stretch {
    fn from_barrier(start: usize) -> Self {
        let behind = vec![Positions::NONE.with(0)];
        Self { start, has_barrier: true, behind, ..Self::default() }
    }

    fn add(&mut self, footprint: &[(u64, bool)], is_product: bool) -> Turn {
        let (own, mut earlier) = (self.behind.len(), Vec::from_iter(self.has_barrier.then_some(0)));
        for &(allocation, writes) in footprint {
            let (writer, readers) = self.users.entry(allocation).or_default();
            earlier.extend(*writer);
            if writes {
                earlier.append(readers);
                *writer = Some(own);
            } else {
                readers.push(own);
            }
        }
        earlier.retain(|&position| position != own);

        let mut workspace = 0;
        if is_product {
            // The first that is sure to be free by then, or else the one that was taken longest ago.
            let (_, behind) = self.latest_of(earlier.clone());
            let busy = |&k: &usize| self.last_products[k].filter(|&last| !behind.has(last));
            workspace = (0..WORKSPACES).min_by_key(busy).unwrap_or(0);
            earlier.extend(self.last_products[workspace].replace(own));
        }
        let (after, behind) = self.latest_of(earlier);
        self.behind.push(behind.with(own));
        Turn { after, workspace }
    }

    /// The turn of a barrier after these commands.
    fn end(self) -> Turn {
        Turn { after: self.latest_of((0..self.behind.len()).collect()).0, workspace: 0 }
    }

    /// Those of some commands that no other waits for, by their positions in the list; and all that
    /// will have ended once they have.
    fn latest_of(&self, mut commands: Vec<usize>) -> (Vec<usize>, Positions) {
        let (mut latest, mut behind) = (Vec::new(), Positions::NONE);
        commands.sort_unstable();
        for position in commands.into_iter().rev() {
            if !behind.has(position) {
                latest.push(self.start + position);
                behind.0.iter_mut().zip(self.behind[position].0).for_each(|(all, own)| *all |= own);
            }
        }
        (latest, behind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::gpu::{Operand, Product};

    const COPY: Command = Command::Copy { to: 0, from: 0, bytes: 0 };

    /// Each word is a command, with a letter for each allocation: a capital if it writes there.
    fn order(commands: &str, command: &Command) -> Vec<Turn> {
        let used = |letter: char| (letter.to_ascii_lowercase().into(), letter.is_uppercase());
        let footprint = |word: &str| (word != "*").then(|| word.chars().map(used).collect());
        let footprints = Vec::from_iter(commands.split(' ').map(footprint));
        side_by_side(&vec![command.clone(); footprints.len()], &footprints)
    }

    fn waits(commands: &str) -> Vec<Vec<usize>> {
        order(commands, &COPY).into_iter().map(|turn| turn.after).collect()
    }

    #[test]
    fn readers_run_together_and_a_writer_waits_for_them_all() {
        assert_eq!(waits("A aB aC Aa abD"), [vec![], vec![0], vec![0], vec![2, 1], vec![3]]);
    }

    #[test]
    fn nothing_passes_a_command_that_may_touch_anything() {
        assert_eq!(
            waits("A B * C D *"),
            [vec![], vec![], vec![1, 0], vec![2], vec![2], vec![4, 3]]
        );
        let long = waits(&["a"; STRETCH + 2].join(" "));
        assert_eq!((long[STRETCH].len(), &long[STRETCH + 1][..]), (STRETCH, &[STRETCH][..]));
    }

    #[test]
    fn products_that_run_together_have_workspaces_of_their_own() {
        let out = Operand { address: 0, strides: [1, 1], batch_stride: 0, is_bf16: false };
        let (a, b, accumulate) = (out.clone(), out.clone(), false);
        let product = Product { batches: 1, rows: 1, columns: 1, depth: 1, out, a, b, accumulate };
        let turns = order("A aB C D", &Command::Multiply { product, tf32: false, bias: None });
        assert_eq!(Vec::from_iter(turns.iter().map(|turn| turn.workspace)), [0, 0, 1, 0]);
        assert_eq!(turns[3].after, [1]);
    }
}
