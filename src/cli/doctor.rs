//! `learn doctor`.

use std::process::ExitCode;

use anyhow::Result;

use super::Environment;
use crate::cuda;

#[derive(clap::Args)]
pub struct Arguments {}

/// Having no GPU is not a failure: everything works without one.
pub fn run(_arguments: Arguments, environment: &Environment) -> Result<ExitCode> {
    cuda::checkup().into_iter().try_for_each(|report| environment.sink.show(report))?;
    Ok(ExitCode::SUCCESS)
}
