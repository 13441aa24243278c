//! Running lists, as graphs where that pays.
//!
//! A list is run command by command when its outline is new, and recorded when the outline comes
//! again. Before a graph runs, every command of the list is compared with the one that the graph
//! holds, and inputs that differ are replaced. So a graph never does anything but what its list says.
//!
//! A product's addresses cannot be replaced. So one that keeps moving, as over the batches of a large
//! tensor, is launched by itself, between graphs of what comes before and after it.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::rc::{Rc, Weak};

use anyhow::Result;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::launcher::Graph;
use super::list::{Command, List};
use super::order::{self, Footprint, Turn};
use super::{Accelerator, Block};

/// A shorter list is as quick without a graph.
const FEWEST_COMMANDS: usize = 3;
pub(super) const MOST_GRAPHS: usize = 256;
/// How many lists back an outline is remembered, and a graph counts as being in use.
const MEMORY: usize = 16 * MOST_GRAPHS;
/// A command that has been at more places than this is left out of graphs.
const MOST_PLACES: usize = 6;

/// One run's graphs, by their lists' outlines.
#[derive(Default)]
pub struct Graphs {
    recorded: FxHashMap<u64, Recorded>,
    seen: FxHashSet<u64>,
    /// By [`List::form`].
    families: FxHashMap<u64, Family>,
    /// Set once a recording has failed, for want of memory perhaps. Lists can do without.
    cannot_record: bool,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub lists: usize,
    /// Of those lists, how many ran as a graph.
    pub replays: usize,
    pub recordings: usize,
    /// Commands that were given new inputs.
    pub updates: usize,
}

/// What is known of lists that differ only in addresses.
#[derive(Default)]
struct Family {
    /// The outlines of the last two.
    latest: [u64; 2],
    /// By position, the hashes of the outlines that a command has had, until those are too many.
    places: FxHashMap<usize, Vec<u64>>,
}

impl Family {
    /// Takes note of a list, and returns the positions of its commands that keep moving.
    fn moving(&mut self, list: &List) -> Vec<usize> {
        let has_settled = self.latest.contains(&list.outline());
        self.latest = [list.outline(), self.latest[0]];
        let mut moving = Vec::new();
        for (position, command) in list.commands().iter().enumerate() {
            if has_settled || !command.has_fixed_addresses() {
                continue;
            }
            let places = self.places.entry(position).or_default();
            let place = FxBuildHasher.hash_one(command.outline());
            if places.len() > MOST_PLACES {
                moving.push(position);
            } else if !places.contains(&place) {
                places.push(place);
            }
        }
        moving
    }
}

struct Recorded {
    graph: Box<dyn Graph>,
    /// What the graph does as it stands.
    list: Rc<List>,
    /// A graph cannot read the host's memory, so each upload's data waits in a block, by position.
    uploads: FxHashMap<usize, Rc<Block>>,
    last_used: usize,
    /// `None` if it runs in single file.
    plan: Option<Plan>,
}

/// What may run side by side, and what that was worked out from.
struct Plan {
    order: Vec<Turn>,
    footprints: Vec<Footprint>,
    lost_allocations: u64,
}

impl Plan {
    fn new(gpu: &Accelerator, list: &List) -> Self {
        let footprints = Vec::from_iter(list.commands().iter().map(|own| gpu.footprint(own)));
        let order = order::side_by_side(list.commands(), &footprints);
        Self { order, footprints, lost_allocations: gpu.allocations.borrow().losses }
    }

    /// Whether it is also the plan of a list that has other inputs at these positions.
    fn suits(&mut self, gpu: &Accelerator, list: &List, changed: &[usize]) -> bool {
        let is_as_before = |&at: &usize| gpu.footprint(&list.commands()[at]) == self.footprints[at];
        if self.lost_allocations == gpu.allocations.borrow().losses
            && changed.iter().all(is_as_before)
        {
            return true;
        }
        std::mem::replace(self, Self::new(gpu, list)).order == self.order
    }
}

impl Graphs {
    /// Runs a list. If a graph held just that list already, returns a handle for [`Self::run_again`].
    pub fn run(&mut self, gpu: &Rc<Accelerator>, list: Rc<List>) -> Result<Option<Weak<List>>> {
        if self.recorded.contains_key(&list.outline()) || list.commands().len() < FEWEST_COMMANDS {
            return self.run_whole(gpu, list);
        }
        if self.families.len() >= MOST_GRAPHS {
            self.families.clear();
        }
        let moving = self.families.entry(list.form()).or_default().moving(&list);
        if moving.is_empty() {
            return self.run_whole(gpu, list);
        }
        for part in Rc::unwrap_or_clone(list).split(&moving) {
            self.run_whole(gpu, Rc::new(part))?;
        }
        Ok(None)
    }

    fn run_whole(&mut self, gpu: &Rc<Accelerator>, list: Rc<List>) -> Result<Option<Weak<List>>> {
        self.counts.lists += 1;
        let outline = list.outline();
        let is_new = !self.recorded.contains_key(&outline);
        if is_new && self.is_worth_recording(&list) {
            self.record(gpu, &list, Some(Plan::new(gpu, &list)));
        }
        let Entry::Occupied(mut entry) = self.recorded.entry(outline) else {
            return run_one_by_one(gpu, &list).map(|()| None);
        };
        let Some(changed) = entry.get().changes(&list) else {
            return run_one_by_one(gpu, &list).map(|()| None);
        };
        // With other addresses, commands may have to wait for others than they did.
        if entry.get_mut().plan.as_mut().is_some_and(|plan| !plan.suits(gpu, &list, &changed)) {
            entry.remove();
            self.record(gpu, &list, None);
            return run_one_by_one(gpu, &list).map(|()| None);
        }
        self.counts.updates += changed.len();
        if let Err(error) = entry.get_mut().update(gpu, list, &changed) {
            entry.remove();
            return Err(error);
        }
        let recorded = entry.into_mut();
        recorded.run(&mut self.counts)?;
        Ok((!is_new && changed.is_empty()).then(|| Rc::downgrade(&recorded.list)))
    }

    fn record(&mut self, gpu: &Rc<Accelerator>, list: &Rc<List>, plan: Option<Plan>) {
        match Recorded::new(gpu, list, plan) {
            Ok(recorded) => {
                self.counts.recordings += 1;
                self.recorded.insert(list.outline(), recorded);
            }
            Err(_) => self.cannot_record = true,
        }
    }

    /// Runs a list once more, if its graph is still there and unchanged. Says whether it was.
    pub fn run_again(&mut self, list: &Weak<List>) -> Result<bool> {
        let recorded = list.upgrade().and_then(|list| self.recorded.get_mut(&list.outline()));
        let Some(recorded) = recorded else { return Ok(false) };
        self.counts.lists += 1;
        recorded.run(&mut self.counts).map(|()| true)
    }

    pub fn clear(&mut self) {
        self.recorded.clear();
        self.families.clear();
    }

    /// Forgets all but the counts.
    pub fn reset(&mut self) {
        *self = Self { counts: self.counts, ..Self::default() };
    }

    fn is_worth_recording(&mut self, list: &List) -> bool {
        if self.cannot_record || list.commands().len() < FEWEST_COMMANDS {
            return false;
        }
        if self.seen.len() >= MEMORY {
            self.seen.clear();
        }
        if self.seen.insert(list.outline()) {
            return false;
        }
        // Graphs that are in use stay: replacing them in turn would cost more than having none.
        if self.recorded.len() >= MOST_GRAPHS {
            self.recorded.retain(|_, recorded| recorded.last_used + MEMORY > self.counts.lists);
        }
        self.recorded.len() < MOST_GRAPHS
    }
}

fn run_one_by_one(gpu: &Accelerator, list: &List) -> Result<()> {
    list.commands().iter().try_for_each(|command| gpu.launcher.run(command))
}

impl Recorded {
    fn new(gpu: &Rc<Accelerator>, list: &Rc<List>, plan: Option<Plan>) -> Result<Self> {
        let (mut commands, mut uploads) = (list.commands().to_vec(), FxHashMap::default());
        for (position, command) in commands.iter_mut().enumerate() {
            if let Command::Upload { to, bytes } = command {
                let data = gpu.adopt(bytes)?;
                *command = Command::Copy { to: *to, from: data.address(), bytes: bytes.len() };
                uploads.insert(position, data);
            }
        }
        let graph = match &plan {
            Some(plan) => gpu.launcher.record(&commands, &plan.order)?,
            None => gpu.launcher.record(&commands, &order::in_single_file(commands.len()))?,
        };
        Ok(Self { graph, list: list.clone(), uploads, last_used: 0, plan })
    }

    /// The positions at which `list` has other inputs. `None` if it differs in anything else.
    fn changes(&self, list: &List) -> Option<Vec<usize>> {
        let (old, new) = (self.list.commands(), list.commands());
        if old.len() != new.len() {
            return None;
        }
        let changed = (0..new.len()).filter(|&at| old[at] != new[at]);
        changed.map(|at| (old[at].outline() == new[at].outline()).then_some(at)).collect()
    }

    fn update(&mut self, gpu: &Accelerator, list: Rc<List>, changed: &[usize]) -> Result<()> {
        for &position in changed {
            match &list.commands()[position] {
                Command::Launch(launch) => self.graph.update(position, launch)?,
                Command::Upload { bytes, .. } => {
                    gpu.launcher.upload(self.uploads[&position].address(), bytes)?;
                }
                _ => unreachable!("no other command has inputs"),
            }
        }
        if !changed.is_empty() {
            self.list = list;
        }
        Ok(())
    }

    fn run(&mut self, counts: &mut Counts) -> Result<()> {
        self.last_used = counts.lists;
        counts.replays += 1;
        self.graph.run()
    }
}
