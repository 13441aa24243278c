//! The mistakes of one launch: each place once, with a count of the threads that made it.

use rustc_hash::FxHashMap;

use super::lanes::Mask;
use crate::launch::LaunchShape;
use crate::report::words::counted;
use crate::report::{Diagnostic, Kind};
use crate::sim::finding::describe_grid;
use crate::sim::program::{Program, Site};

/// After this many, further mistakes are more likely consequences than causes.
const MOST_SHOWN: usize = 8;

/// What makes two findings the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: Option<Kind>,
    pub is_error: bool,
    /// Equal unless it takes two places to make the mistake.
    pub sites: (Site, Site),
}

impl Key {
    pub fn error(kind: impl Into<Option<Kind>>, site: Site) -> Self {
        Self { kind: kind.into(), is_error: true, sites: (site, site) }
    }

    pub fn warning(kind: impl Into<Option<Kind>>, site: Site) -> Self {
        Self { is_error: false, ..Self::error(kind, site) }
    }
}

struct Entry {
    key: Key,
    diagnostic: Diagnostic,
    /// The base address of the memory concerned, or 0.
    object: u64,
    /// The guilty lanes of each block and warp.
    threads: FxHashMap<(u64, usize), Mask>,
}

#[derive(Default)]
pub struct Findings {
    list: Vec<Entry>,
    index: FxHashMap<Key, usize>,
    /// For findings that stand only if several threads all gave one value: that value, so far.
    votes: FxHashMap<Key, Option<[u64; 3]>>,
    pub has_error: bool,
    /// Whether some threads never ran, so that the counts are only lower bounds.
    pub is_cut_short: bool,
}

impl Findings {
    pub fn contains(&self, key: Key) -> bool {
        self.index.contains_key(&key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.list.iter().map(|entry| &entry.diagnostic)
    }

    /// Does nothing if there already is a finding with this key.
    pub fn add(&mut self, key: Key, diagnostic: Diagnostic, object: u64) {
        if !self.contains(key) {
            self.has_error |= key.is_error;
            self.index.insert(key, self.list.len());
            self.list.push(Entry { key, diagnostic, object, threads: FxHashMap::default() });
        }
    }

    pub fn blame(&mut self, key: Key, block: u64, warp: usize, lanes: Mask) {
        if let Some(&index) = self.index.get(&key) {
            *self.list[index].threads.entry((block, warp)).or_default() |= lanes;
        }
    }

    /// Whether every thread so far has given this same value. If not, the finding is withdrawn.
    pub fn is_unanimous(&mut self, key: Key, value: [u64; 3]) -> bool {
        self.vote(key, Some(value))
    }

    fn vote(&mut self, key: Key, value: Option<[u64; 3]>) -> bool {
        let common = self.votes.entry(key).or_insert(value);
        common.take_if(|common| Some(*common) != value);
        common.is_some()
    }

    /// Appends the findings of later blocks.
    pub fn absorb(&mut self, later: Self) {
        later.votes.into_iter().for_each(|(key, value)| _ = self.vote(key, value));
        for Entry { key, diagnostic, object, threads } in later.list {
            self.add(key, diagnostic, object);
            for ((block, warp), lanes) in threads {
                self.blame(key, block, warp, lanes);
            }
        }
    }

    /// Removes one finding, as a list of its own.
    pub fn take(&mut self, key: Key) -> Self {
        let list = self.list.extract_if(.., |entry| entry.key == key).collect();
        self.index = self.list.iter().enumerate().map(|(at, entry)| (entry.key, at)).collect();
        Self { list, ..Self::default() }
    }

    pub fn reword(&mut self, change: impl Fn(Diagnostic) -> Diagnostic) {
        self.list.iter_mut().for_each(|entry| entry.diagnostic = change(entry.diagnostic.clone()));
    }

    /// Adds findings, each in place of any with the same key.
    pub fn replace(&mut self, new: Self) {
        for entry in new.list {
            self.add(entry.key, entry.diagnostic.clone(), 0);
            let at = self.index[&entry.key];
            self.list[at] = entry;
        }
    }

    /// A thread that happened to write the value that was there is in that place's race too.
    fn count_same_values_in_races(&mut self) {
        let is_benign = |entry: &&Entry| entry.key.kind == Some(Kind::Race) && !entry.key.is_error;
        let benign = self.list.iter().filter(is_benign);
        for (key, threads) in Vec::from_iter(benign.map(|it| (it.key, it.threads.clone()))) {
            for ((block, warp), lanes) in threads {
                self.blame(Key { is_error: true, ..key }, block, warp, lanes);
            }
        }
    }

    /// The findings worth showing, causes first.
    pub fn finish(mut self, program: &Program, shape: LaunchShape) -> Vec<Diagnostic> {
        self.count_same_values_in_races();
        self.list.retain(|finding| {
            self.votes
                .get(&finding.key)
                .is_none_or(|common| common.is_some() && finding.count() > 1)
        });
        let has_race = self
            .list
            .iter()
            .any(|finding| finding.key.kind == Some(Kind::Race) && finding.key.is_error);
        self.list.sort_by_key(|finding| {
            let rank = match finding.key.kind {
                // Threads that go around a barrier run ahead, and race before it is noticed.
                Some(Kind::BarrierDivergence) => 0,
                // What is read too early may be copied elsewhere before it is used.
                Some(Kind::Uninitialized) if has_race => 2,
                _ => 1,
            };
            (!finding.key.is_error, rank)
        });
        let is_race = |finding: &&Entry| finding.key.kind == Some(Kind::Race);
        let races = self.list.iter().filter(is_race).filter(|finding| finding.key.is_error);
        let raced: Vec<u64> = races.map(|finding| finding.object).collect();
        let (mut raced_lines, mut places) = (Vec::new(), Vec::new());
        self.list.retain(|finding| match finding.key.kind {
            // The value was only unset because its writer had not run yet.
            Some(Kind::Uninitialized) if raced.contains(&finding.object) => false,
            Some(Kind::Race) if !finding.key.is_error && raced.contains(&finding.object) => false,
            Some(Kind::Race) => {
                let (a, b) = finding.key.sites;
                let lines = [a, b].map(|site| (finding.object, program.line(site)));
                let is_new = lines.iter().any(|line| !raced_lines.contains(line));
                raced_lines.extend(lines);
                is_new
            }
            kind => {
                let place = (kind, finding.object, program.line(finding.key.sites.0));
                let is_new = !places.contains(&place);
                places.push(place);
                is_new
            }
        });
        let left_out = self.list.len().saturating_sub(MOST_SHOWN) as u64;
        self.list.truncate(MOST_SHOWN);
        let mut shown: Vec<_> = self
            .list
            .into_iter()
            .map(|finding| finding.counted(shape, self.is_cut_short))
            .collect();
        if let Some(last) = shown.last_mut().filter(|_| left_out > 0) {
            last.notes
                .push(format!("not shown: {} of this launch", counted(left_out, "more finding")));
        }
        shown
    }
}

impl Entry {
    fn count(&self) -> u64 {
        self.threads.values().map(|lanes| u64::from(lanes.count_ones())).sum()
    }

    fn counted(mut self, shape: LaunchShape, is_cut_short: bool) -> Diagnostic {
        let count = self.count();
        if count == 0 {
            return self.diagnostic;
        }
        self.diagnostic.fields.insert("threads".to_owned(), count.into());
        let threads = match count {
            _ if (shape.grid, shape.block) == ([1; 3], [1; 3]) => return self.diagnostic,
            // An element remembers only its latest accesses, so some threads may go unseen.
            _ if self.key.kind == Some(Kind::Race) => {
                format!("this race involves at least {}", counted(count, "thread"))
            }
            _ if is_cut_short => format!("this happens in at least {}", counted(count, "thread")),
            1 => "1 thread does this".to_owned(),
            _ => format!("{count} threads do this"),
        };
        self.diagnostic.notes.insert(0, format!("{threads}: {}", describe_grid(shape)));
        self.diagnostic
    }
}
