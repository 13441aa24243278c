//! The first screen, and the commands that say what this machine can do.

use anyhow::Result;

use super::{Command, lessons};
use crate::repl::Session;
use crate::report::Report;

pub const COMMANDS: &[Command] = &[];

pub fn welcome(session: &Session) -> Result<()> {
    let start = || "Type `:lesson 1` to begin.".to_owned();
    session.show(Report::Prose(lessons::resume_advice(session).unwrap_or_else(start)))
}
