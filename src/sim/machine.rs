//! A simulated GPU: device memory that outlives launches, and the way to launch on it.
#![allow(unused_variables)]

use std::ops::Range;

use anyhow::{Result, bail};

use super::{Kernel, Outcome, Program};
use crate::cuda::{Arg, LaunchShape};

#[derive(Clone, Copy, Debug)]
pub struct LaunchOptions {
    /// Whether to fill in the outcome's counters.
    pub count: bool,
    /// How many accesses to keep in the outcome's trace.
    pub trace: usize,
    /// How many instructions one block may take. With `None` only Ctrl-C ends an endless loop.
    pub step_limit: Option<u64>,
}

impl Default for LaunchOptions {
    fn default() -> Self {
        Self { count: false, trace: 0, step_limit: Some(200_000_000) }
    }
}

/// Addresses are ordinary numbers: adding to one moves within its allocation.
#[derive(Default)]
pub struct Machine {}

impl Machine {
    /// Allocates device memory, which starts unset.
    pub fn alloc(&mut self, name: &str, bytes: usize) -> Result<u64> {
        bail!("this build has no warp machine")
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        bail!("this build has no warp machine")
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        bail!("this build has no warp machine")
    }

    /// Unset bytes are read like any others; `unset` tells which they are.
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        bail!("this build has no warp machine")
    }

    /// Copies within device memory. What was unset stays so.
    pub fn copy(&mut self, to: u64, from: u64, bytes: usize) -> Result<()> {
        bail!("this build has no warp machine")
    }

    pub fn fill(&mut self, address: u64, value: u8, bytes: usize) -> Result<()> {
        bail!("this build has no warp machine")
    }

    /// Makes memory unset again, as for a buffer that a pool hands out anew.
    pub fn forget(&mut self, address: u64, bytes: usize) -> Result<()> {
        bail!("this build has no warp machine")
    }

    /// The stretches of these bytes that hold no value yet, counted from `address`.
    pub fn unset(&self, address: u64, bytes: usize) -> Result<Vec<Range<usize>>> {
        bail!("this build has no warp machine")
    }

    /// The address of one of `Program::symbols`, for `read` and `write`.
    pub fn symbol(&mut self, program: &Program, name: &str) -> Result<u64> {
        bail!("this build has no warp machine")
    }

    /// Runs a kernel to its end. Its mistakes, a bad shape among them, are in the outcome. This
    /// fails only on Ctrl-C, or if the arguments do not fit the parameters.
    pub fn launch(
        &mut self,
        program: &Program,
        kernel: &Kernel,
        shape: LaunchShape,
        args: &[Arg],
        options: LaunchOptions,
    ) -> Result<Outcome> {
        bail!("this build has no warp machine")
    }
}
