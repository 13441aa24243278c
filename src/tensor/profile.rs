//! Noting what the engine runs, for `:explain` and `launches`.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use anyhow::Result;

use super::Device;
use crate::sim::Card;

/// One kernel, product or loop.
pub struct Entry {
    pub what: String,
    pub size: String,
    /// Those of the arrays that it reads and writes.
    pub bytes: usize,
    /// As CUDA C++, if it was generated.
    pub source: Option<String>,
    /// On the simulator, this is an estimate for [`card`].
    pub seconds: f64,
}

thread_local! {
    static ENTRIES: RefCell<Option<Vec<Entry>>> = const { RefCell::new(None) };
    /// While a piece of work is being noted: the seconds that the simulator has estimated for it.
    static ESTIMATED: Cell<Option<f64>> = const { Cell::new(None) };
    /// Whether only the names are wanted, so that the simulator need estimate nothing.
    static IS_UNTIMED: Cell<bool> = const { Cell::new(false) };
}

/// The card that the simulator is to estimate its launches for, if a profile is being taken.
pub(super) fn card() -> Option<Card> {
    (ESTIMATED.get().is_some() || ENTRIES.with_borrow(Option::is_some)).then(Card::default)
}

pub(super) fn add_estimate(seconds: f64) {
    ESTIMATED.set(ESTIMATED.get().map(|earlier| earlier + seconds));
}

/// Does some work, and lists what that ran. Each piece is waited for, so that it can be timed.
pub fn take(work: impl FnOnce() -> Result<()>) -> Result<Vec<Entry>> {
    record(false, work)
}

/// Does some work, and names what that ran. On the simulator this is quicker than [`take`].
pub fn names(work: impl FnOnce() -> Result<()>) -> Result<Vec<String>> {
    Ok(record(true, work)?.into_iter().map(|entry| entry.what).collect())
}

fn record(is_untimed: bool, work: impl FnOnce() -> Result<()>) -> Result<Vec<Entry>> {
    Device::current().synchronize()?;
    let (outer, was_untimed) = (ENTRIES.replace(Some(Vec::new())), IS_UNTIMED.replace(is_untimed));
    let result = work().and_then(|()| Device::current().synchronize());
    IS_UNTIMED.set(was_untimed);
    let entries = ENTRIES.replace(outer).unwrap_or_default();
    result.map(|()| entries)
}

/// Runs one piece of work, and notes it if a profile is being taken.
pub(super) fn note<T>(
    describe: impl FnOnce() -> Entry,
    run: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(mut entries) = ENTRIES.take() else { return run() };
    let wait = || match Device::current() {
        Device::Cpu => Ok(()),
        Device::Cuda(gpu) => gpu.synchronize(),
    };
    let result = wait().and_then(|()| {
        let started = Instant::now();
        ESTIMATED.set((!IS_UNTIMED.get()).then_some(0.0));
        let (result, estimated) = (run(), ESTIMATED.take().filter(|&seconds| seconds > 0.0));
        let result = result?;
        wait()?;
        let seconds = estimated.unwrap_or_else(|| started.elapsed().as_secs_f64());
        entries.push(Entry { seconds, ..describe() });
        Ok(result)
    });
    ENTRIES.set(Some(entries));
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_timed_profile_asks_for_estimates() -> Result<()> {
        let piece = |is_estimated| {
            let (what, size) = ("piece".into(), String::new());
            let entry = || Entry { what, size, bytes: 0, source: None, seconds: 0.0 };
            assert_eq!(note(entry, || Ok(card().is_some()))?, is_estimated);
            Ok(())
        };
        Device::Cpu.scope(|| {
            assert_eq!(names(|| piece(false))?, ["piece"]);
            take(|| piece(true)).map(drop)
        })
    }
}
