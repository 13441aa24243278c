//! The subcommands about the course: `lesson`, `lessons`, `verify`, `new-lesson`, `export` and
//! `progress`.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::Environment;

/// Each variant is a subcommand of `learn` itself.
#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// List the lessons
    Lessons,
}

pub fn run(_subcommand: Subcommand, _environment: &Environment) -> Result<ExitCode> {
    bail!("this subcommand is not built yet")
}
