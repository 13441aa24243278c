//! The host side of a whole program: its interpreter, the C library and the CUDA runtime.
#![allow(unused_variables)]

use std::io::{BufRead, Write};

use anyhow::{Result, bail};

use super::Program;
use crate::report::Diagnostic;

/// The CUDA runtime's declarations. They need `size_t` and `dim3` to be declared first.
pub const CUDA_RUNTIME_API: &str = include_str!("cuda_runtime_api.h");

/// A program's standard streams.
pub struct Console<'a> {
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
}

/// How a whole program ended.
#[derive(Debug, Default)]
pub struct Ending {
    /// What `main` returned or `exit` was given; `None` if the simulator stopped the program.
    pub status: Option<i32>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether it read a clock, so that any times it printed are the simulator's.
    pub read_clock: bool,
}

/// Runs a program from its `main`. `args` starts with the program's name. Unless `limit_steps` is
/// set, only Ctrl-C ends an endless loop.
pub fn run_main(
    program: &Program,
    args: &[String],
    console: Console,
    limit_steps: bool,
) -> Result<Ending> {
    bail!("this build has no warp machine")
}
