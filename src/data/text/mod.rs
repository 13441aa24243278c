//! Text data sets.

use super::catalogue::Entry;

pub const ENTRIES: &[Entry] = &[];
