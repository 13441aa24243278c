//! `learn data`.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::Environment;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments, _environment: &Environment) -> Result<ExitCode> {
    bail!("this subcommand is not built yet")
}
