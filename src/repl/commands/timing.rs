//! The `:time` command.

use super::Command;

pub const COMMANDS: &[Command] = &[];
