//! `learn worker`: the process that the prompt starts to run a learner's kernels on the GPU.

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<ExitCode> {
    Ok(crate::kernel::serve())
}
