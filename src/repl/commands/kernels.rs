//! Commands that load, show and study kernels.

use super::Command;

pub const COMMANDS: &[Command] = &[];
