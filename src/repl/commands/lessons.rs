//! Commands for lessons and exercises.

use anyhow::Result;

use super::Command;
use crate::repl::Session;

pub const COMMANDS: &[Command] = &[];

/// Has the first look at every entry, the empty one included. `true` means that it was dealt with.
pub fn intercept(_session: &Session, _entry: &str) -> Result<bool> {
    Ok(false)
}

/// What stands before the `>` of the prompt while a lesson is open.
pub fn prompt_label(_session: &Session) -> Option<String> {
    None
}

/// For the first screen: a sentence of Markdown that tells a returning learner what to type.
pub fn resume_advice(_session: &Session) -> Option<String> {
    None
}
