//! Where unset values come from, so that a message can name the source after any number of copies.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Mark;
use crate::report::Label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OriginKind {
    Variable,
    Shared,
    DeviceMemory,
    HostMemory,
    /// A shuffle from a lane that took no part in it.
    Shuffle,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub kind: OriginKind,
    /// May be empty.
    pub name: String,
    pub place: Option<Label>,
}

/// The mark of unset values once the table is full.
const UNKNOWN: Mark = Mark::MAX;

#[derive(Default)]
pub struct Origins(Mutex<Vec<Origin>>);

impl Origins {
    pub fn mark(&self, origin: Origin) -> Mark {
        let mut table = self.table();
        if let Some(index) = table.iter().position(|known| *known == origin) {
            return index as Mark + 1;
        }
        if table.len() + 1 == usize::from(UNKNOWN) {
            return UNKNOWN;
        }
        table.push(origin);
        table.len() as Mark
    }

    pub fn get(&self, mark: Mark) -> Option<Origin> {
        self.table().get(usize::from(mark).checked_sub(1)?).cloned()
    }

    fn table(&self) -> MutexGuard<'_, Vec<Origin>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
