//! `learn bench train`: the time of one training step of each reference model.

use anyhow::{Result, bail};

use crate::report::Sink;

/// Times these models, or all of them if none is named. With `json`, shows a line for each.
pub fn run(_models: &[String], _json: bool, _sink: &dyn Sink) -> Result<()> {
    bail!("this build has no reference models")
}
