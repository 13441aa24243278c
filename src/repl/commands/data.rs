//! The `:data` command.

use super::Command;

pub const COMMANDS: &[Command] = &[];
