//! Ctrl-C. The signal handler raises a flag, and long work polls it.

use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// The error of work that stopped because the learner asked it to.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

pub fn request() {
    REQUESTED.store(true, Ordering::Relaxed);
}

pub fn clear() {
    REQUESTED.store(false, Ordering::Relaxed);
}

pub fn check() -> Result<(), Interrupted> {
    if REQUESTED.load(Ordering::Relaxed) { Err(Interrupted) } else { Ok(()) }
}
