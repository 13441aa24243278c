//! The GPU back end: launches the kernels of `kernels/engine` on a real card or on the simulator.
//!
//! Each request becomes a `list::Command`. Outside training, a `launcher` runs it at once. Within a
//! step it joins a list: `replay` opens and closes that, `scratch` gives its tensors the same
//! addresses every time, `order` says what in it may run side by side, and `graphs` runs it. `turns` makes steps of a script's own loop.
//!
//! A learner's kernel takes the same path. `own` adds what it takes to survive one that fails.

mod arena;
mod args;
mod card;
mod checks;
mod graphs;
mod kernels;
mod launcher;
mod list;
mod memory;
mod order;
mod own;
mod replay;
mod scratch;
mod simulated;
#[cfg(test)]
mod tests;
mod turns;
mod worker;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use rustc_hash::FxHashMap;

pub use args::{AnyType, Args, ByValue, ToArg};
#[cfg(test)]
pub use kernels::engine_source;
pub use kernels::{Code, Definition, KernelId};
pub use launcher::{Operand, Product};
pub use list::Bias;
pub use memory::Block;
pub use own::{Effect, Finished, MOST_EXPLAINED_BYTES, OwnKernel, OwnLaunch, Span};
pub use replay::Replayer;
pub use turns::ScriptLoop;
pub use worker::{Fault, serve};

use crate::cuda::{self, Arg, ConvolutionShape, Derivative, Gpu, LaunchShape};
use crate::tensor::{Precision, profile};
use kernels::Kernels;
use launcher::Launcher;
use list::{Command, Launch};
use own::Safety;
use worker::Supervisor;

const THREADS_A_BLOCK: u32 = 256;

/// Something that runs kernels, with its pool of memory.
pub struct Accelerator {
    launcher: Box<dyn Launcher>,
    /// `None` on the simulator.
    card: Option<&'static Gpu>,
    kernels: Kernels,
    pool: RefCell<memory::Pool>,
    blocks: RefCell<memory::Blocks>,
    allocations: RefCell<order::Allocations>,
    safety: Safety,
    most_idle_bytes: Cell<usize>,
    /// Set while a training step is being listed.
    step: RefCell<Option<replay::OpenStep>>,
    turns: turns::Turns,
    convolutions: RefCell<FxHashMap<ConvolutionShape, Option<[usize; 3]>>>,
    ticket: OnceCell<Rc<Block>>,
}

impl Accelerator {
    pub fn on_card() -> Result<Rc<Self>> {
        let gpu = Gpu::shared()?;
        Ok(Self::supervised(Supervisor::on_card(gpu)?, Some(gpu)))
    }

    pub fn simulated() -> Rc<Self> {
        Self::new(Box::<simulated::Simulated>::default(), None, None)
    }

    fn supervised(supervisor: Supervisor, card: Option<&'static Gpu>) -> Rc<Self> {
        Self::new(Box::new(supervisor.clone()), Some(supervisor), card)
    }

    fn new(
        launcher: Box<dyn Launcher>,
        supervisor: Option<Supervisor>,
        card: Option<&'static Gpu>,
    ) -> Rc<Self> {
        Rc::new(Self {
            launcher,
            card,
            kernels: Kernels::default(),
            pool: RefCell::default(),
            blocks: RefCell::default(),
            allocations: RefCell::default(),
            safety: Safety::new(supervisor),
            most_idle_bytes: Cell::new(memory::IDLE_BYTES),
            step: RefCell::default(),
            turns: Default::default(),
            convolutions: RefCell::default(),
            ticket: OnceCell::new(),
        })
    }

    /// `None` on the simulator.
    pub(super) fn card(&self) -> Option<&'static Gpu> {
        self.card
    }

    pub fn is_simulated(&self) -> bool {
        self.card.is_none()
    }

    /// Launches `kernel` of `kernels/engine/{file}.cu`. An empty grid does nothing.
    pub fn launch(
        self: &Rc<Self>,
        file: &'static str,
        kernel: &'static str,
        shape: LaunchShape,
        args: Args,
    ) -> Result<()> {
        self.launch_kernel(self.engine_kernel(file, kernel)?, shape, args)
    }

    /// Launches a kernel by its handle. An empty grid does nothing.
    pub fn launch_kernel(
        self: &Rc<Self>,
        kernel: KernelId,
        shape: LaunchShape,
        args: Args,
    ) -> Result<()> {
        if shape.grid.contains(&0) {
            return Ok(());
        }
        self.revive()?;
        let mut values = Vec::with_capacity(args.len());
        for arg in args {
            values.push(arg.to_arg(self)?);
        }
        let entry = || profile::Entry {
            what: self.kernel_name(kernel),
            size: format!("{} threads", shape.threads()),
            bytes: args.iter().map(|arg| arg.array_bytes()).sum(),
            source: None,
            seconds: 0.0,
        };
        profile::note(entry, || self.launch_with(kernel, shape, values))
    }

    pub(super) fn launch_with(
        self: &Rc<Self>,
        kernel: KernelId,
        shape: LaunchShape,
        args: Vec<Arg>,
    ) -> Result<()> {
        self.submit(Command::Launch(Launch { kernel, shape, args }))
    }

    pub(super) fn copy(self: &Rc<Self>, to: &Block, from: &Block, bytes: usize) -> Result<()> {
        self.submit(Command::Copy { to: to.address(), from: from.address_to_read(), bytes })
    }

    /// Launches a kernel with one thread for each of `count` elements.
    pub fn launch_each(
        self: &Rc<Self>,
        file: &'static str,
        kernel: &'static str,
        count: usize,
        args: Args,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.launch(file, kernel, LaunchShape::covering(count, THREADS_A_BLOCK), args)
    }

    /// Says whether it could be done, as it always can without a bias.
    pub(super) fn product(
        self: &Rc<Self>,
        product: Product,
        tf32: bool,
        bias: Option<Bias>,
    ) -> Result<bool> {
        let is_possible =
            bias.map_or(Ok(true), |bias| self.launcher.can_add_bias(&product, tf32, bias))?;
        if is_possible {
            self.submit(Command::Multiply { product, tf32, bias })?;
        }
        Ok(is_possible)
    }

    /// See [`Launcher::plan_convolution`], which is asked only once.
    pub(super) fn plan_convolution(&self, shape: ConvolutionShape) -> Result<Option<[usize; 3]>> {
        let known = self.convolutions.borrow().get(&shape).copied();
        let plan = known.map_or_else(|| self.launcher.plan_convolution(shape), Ok)?;
        self.convolutions.borrow_mut().insert(shape, plan);
        Ok(plan)
    }

    pub(super) fn convolve(
        self: &Rc<Self>,
        shape: ConvolutionShape,
        which: Derivative,
        addresses: [u64; 4],
    ) -> Result<()> {
        self.submit(Command::Convolve(shape, which, addresses))
    }

    /// Whether products may round their factors to TF32, and kernels use `mma.cuh`. That takes the
    /// current precision's leave, and a card from Ampere on or the simulator.
    pub(super) fn has_tensor_cores(&self) -> bool {
        let has_them = self.card.map_or_else(|| !cuda::acts_as_t4(), |card| card.capability.0 >= 8);
        has_them && Precision::current() != Precision::F32
    }

    /// The simulator has one, so that kernels loop, unless it is estimating a card's times.
    pub(super) fn multiprocessors(&self) -> usize {
        let simulated = || profile::card().map_or(1, |card| card.multiprocessors);
        self.card.map_or_else(simulated, |card| card.multiprocessors) as usize
    }

    /// The counter that `grid_sum` of `block.cuh` needs.
    pub fn ticket(self: &Rc<Self>) -> Result<Rc<Block>> {
        if let Some(ticket) = self.ticket.get() {
            return Ok(ticket.clone());
        }
        let ticket = self.adopt(&[0; 4])?;
        Ok(self.ticket.get_or_init(|| ticket).clone())
    }

    pub fn synchronize(self: &Rc<Self>) -> Result<()> {
        self.revive()?;
        self.flush()?;
        self.launcher.synchronize()
    }
}
