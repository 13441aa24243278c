//! The narrow interface between the GPU back end and whatever runs its kernels.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::kernels::{Definition, KernelId};
use super::list::{Bias, Command, Launch};
use super::order::Turn;
use crate::cuda::ConvolutionShape;

/// From this size on, an allocation lies far from all others, where the card allows that.
pub const LARGE_BYTES: usize = 8 << 20;
/// A smaller one is followed by this much that nothing uses: as far as a missing `if (i < n)` reaches.
pub const SLACK_BYTES: usize = 4 << 10;

/// What an allocation may lie close to.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// Variables, weights and the like.
    Lasting,
    /// What one training step makes.
    Scratch,
    Backup,
    /// Nothing.
    Alone,
}

pub trait Launcher {
    fn allocate(&self, bytes: usize, place: Place) -> Result<u64>;
    fn free(&self, address: u64);

    fn upload(&self, to: u64, bytes: &[u8]) -> Result<()>;
    fn download(&self, from: u64, bytes: &mut [u8]) -> Result<()>;
    fn synchronize(&self) -> Result<()>;

    fn load(&self, kernel: KernelId, definition: &Definition) -> Result<()>;
    fn unload(&self, kernel: KernelId);

    /// Sets one of the `__constant__` or `__device__` variables that were compiled with a kernel.
    fn set_variable(&self, _kernel: KernelId, _name: &str, _bytes: &[u8]) -> Result<()> {
        bail!("only a card keeps a kernel's variables")
    }

    /// Empty if the compiler has dropped the variable, as it does one that nothing uses.
    fn variable(&self, _kernel: KernelId, _name: &str) -> Result<Vec<u8>> {
        bail!("only a card keeps a kernel's variables")
    }

    /// The seconds of each of many runs, by events, with a cold L2 cache.
    fn time(&self, _timed: &Timed) -> Result<Vec<f64>> {
        bail!("only a card can time a kernel")
    }

    /// Whether this product can be run with a bias.
    fn can_add_bias(&self, product: &Product, tf32: bool, bias: Bias) -> Result<bool>;
    /// The bytes of workspace that each derivative of a convolution needs, if cuDNN can do them.
    fn plan_convolution(&self, _shape: ConvolutionShape) -> Result<Option<[usize; 3]>> {
        Ok(None)
    }

    fn run(&self, command: &Command) -> Result<()>;

    /// Makes a graph of these commands without running them. They hold no upload.
    fn record(&self, commands: &[Command], order: &[Turn]) -> Result<Box<dyn Graph>>;
}

/// A launch to be repeated, each time from the same values.
#[derive(Clone, Serialize, Deserialize)]
pub struct Timed {
    pub launch: Launch,
    /// What puts its arrays back.
    pub reset: Vec<Command>,
    /// The variables that it can change.
    pub variables: Vec<String>,
}

/// Commands that run together, for the price of one launch.
pub trait Graph {
    /// Gives new arguments to the launch that was recorded at `position`, for later runs only.
    fn update(&mut self, position: usize, launch: &Launch) -> Result<()>;
    fn run(&self) -> Result<()>;
}

/// `out = a b` for each of a stack of matrices, where `a` is `rows` by `depth`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Product {
    pub batches: usize,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub out: Operand,
    pub a: Operand,
    pub b: Operand,
    /// Whether to add to what `out` holds.
    pub accumulate: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operand {
    pub address: u64,
    /// From one row to the next, and from one column to the next. One of them is 1.
    pub strides: [usize; 2],
    pub batch_stride: usize,
    /// Whether it holds bf16, and not f32. Both factors do or neither, and the result only if they do.
    pub is_bf16: bool,
}
