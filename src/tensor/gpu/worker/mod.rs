//! The launcher that survives a learner's kernel.
//!
//! After an illegal address a process can never use CUDA again, and only the end of its process
//! stops a running kernel. So from a learner's first launch on, all launches happen in a second
//! copy of `learn`, the worker: the engine's too, since a card takes 150 µs to change process.
//!
//! This process keeps owning the memory, which the worker maps at the same addresses. So a worker can
//! be replaced, and no tensor moves. Where a card cannot share memory, the worker owns it, and
//! `own::backup` puts it back.

mod process;
mod protocol;
mod recording;
mod remote;
mod server;
#[cfg(test)]
mod testing;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

pub use process::serve;
pub use remote::Patience;

use super::arena::Arena;
use super::card::Card;
use super::kernels::{Definition, KernelId};
use super::launcher::{Graph, Launcher, Place, Product, Timed};
use super::list::{Bias, Command};
use super::order::Turn;
use crate::cuda::{ConvolutionShape, Gpu};
use process::{Connection, Process};
use protocol::{Order, Question};
use recording::Recording;
use remote::Remote;

/// A larger copy is made by this process, if it can see the memory.
const MOST_PIPED_BYTES: usize = 64 << 10;

/// Why a worker has ended, and its queue with it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("{message}")]
    Failed {
        message: String,
        /// The driver's name for it.
        code: Option<String>,
        /// What was printed meanwhile, such as a failed assertion.
        output: String,
    },
    /// By Ctrl-C.
    #[error("a kernel was stopped")]
    Stopped,
}

impl Fault {
    fn of_death() -> Self {
        let message = "the process that runs kernels ended unexpectedly".into();
        Self::Failed { message, code: None, output: String::new() }
    }
}

type Connect = Box<dyn Fn() -> std::io::Result<Box<dyn Connection>>>;

/// A clone is the same supervisor.
#[derive(Clone)]
pub struct Supervisor(Rc<Parts>);

struct Parts {
    /// Does everything until [`Supervisor::isolate`]. After that it keeps the memory, if that is shared.
    local: RefCell<Option<Rc<dyn Launcher>>>,
    arena: Option<Rc<RefCell<Arena>>>,
    shares_memory: bool,
    connect: Connect,
    /// How many workers have been asked for.
    generation: Cell<u64>,
    remote: RefCell<Option<Remote>>,
    fault: RefCell<Option<Fault>>,
    patience: Cell<Patience>,
    /// All that a new worker needs to know of each kernel: its code, and its variables' values.
    kernels: RefCell<FxHashMap<KernelId, (Definition, Variables)>>,
    graphs: Cell<u64>,
}

type Variables = BTreeMap<String, Vec<u8>>;

impl Supervisor {
    pub fn on_card(gpu: &'static Gpu) -> Result<Self> {
        let may_share = std::env::var_os("LEARN_SHARE_MEMORY").is_none_or(|value| value != "0");
        let arena = may_share.then(|| Arena::new(gpu)).flatten().map(RefCell::new).map(Rc::new);
        let (card, shares) = (Card::new(gpu, arena.clone())?, arena.is_some());
        Ok(Self::new(Rc::new(card), arena, shares, Box::new(|| Ok(Box::new(Process::start()?)))))
    }

    fn new(
        local: Rc<dyn Launcher>,
        arena: Option<Rc<RefCell<Arena>>>,
        shares_memory: bool,
        connect: Connect,
    ) -> Self {
        let (generation, remote, fault, patience, kernels, graphs) = Default::default();
        let local = RefCell::new(Some(local));
        Self(Rc::new(Parts {
            local,
            arena,
            shares_memory,
            connect,
            generation,
            remote,
            fault,
            patience,
            kernels,
            graphs,
        }))
    }

    /// Whether memory outlives a worker. If not, [`Self::isolate`] and [`Self::restart`] lose it all.
    pub fn shares_memory(&self) -> bool {
        self.0.shares_memory
    }

    pub fn is_isolated(&self) -> bool {
        self.0.generation.get() > 0
    }

    /// Sends all later work to a worker. If none can be started, nothing changes.
    pub fn isolate(&self) -> Result<()> {
        self.synchronize()?;
        self.0.remote.replace(Some(self.start()?));
        self.0.generation.set(1);
        self.0.local.borrow_mut().take_if(|_| !self.shares_memory());
        Ok(())
    }

    /// What ended the worker. Until [`Self::restart`], every call fails with it.
    pub fn fault(&self) -> Option<Fault> {
        self.0.fault.borrow().clone()
    }

    /// Makes the next call start a new worker.
    pub fn restart(&self) {
        self.0.remote.take();
        self.0.fault.take();
        self.0.generation.update(|generation| generation + 1);
    }

    /// Returns the setting that was in force.
    pub fn set_patience(&self, patience: Patience) -> Patience {
        self.0.patience.replace(patience)
    }

    /// What kernels have printed, up to the last wait.
    pub fn take_output(&self) -> String {
        let mut remote = self.0.remote.borrow_mut();
        let output = remote.as_mut().map(|remote| std::mem::take(&mut remote.output));
        String::from_utf8_lossy(&output.unwrap_or_default()).into()
    }

    fn start(&self) -> Result<Remote> {
        let start = || {
            let mut remote = Remote::new((self.0.connect)()?, Patience::Endless);
            remote.ask::<()>(match &self.0.arena {
                Some(arena) => Question::Reserve(arena.borrow().addresses()),
                None => Question::Synchronize,
            })?;
            anyhow::Ok(remote)
        };
        // As text, since this is no fault of a kernel's.
        start()
            .map_err(|error| anyhow::anyhow!("{error:#}"))
            .context("cannot start the process that runs kernels on the GPU")
    }

    /// The launcher in this process, while it does the launches.
    fn runner(&self) -> Option<Rc<dyn Launcher>> {
        self.owner().filter(|_| !self.is_isolated())
    }

    /// The launcher in this process, while it owns the memory.
    fn owner(&self) -> Option<Rc<dyn Launcher>> {
        self.0.local.borrow().clone()
    }

    /// Talks to the worker, which by then has all the memory.
    fn remotely<T>(&self, work: impl FnOnce(&mut Remote) -> Result<T>) -> Result<T> {
        self.fault().map_or(Ok(()), Err)?;
        let mut place = self.0.remote.borrow_mut();
        let remote = match &mut *place {
            Some(remote) => remote,
            None => place.insert(self.start()?),
        };
        remote.patience = self.0.patience.get();
        let followed = self.0.arena.as_ref().map_or(Ok(()), |arena| remote.follow(&arena.borrow()));
        let result = followed.and_then(|()| work(remote));
        if let Some(fault) = result.as_ref().err().and_then(|error| error.downcast_ref::<Fault>()) {
            self.0.fault.replace(Some(fault.clone()));
            *place = None;
        }
        result
    }

    /// Tells a worker that is there to let go of something. If that fails, the next call says so.
    fn tidy(&self, work: impl FnOnce(&mut Remote) -> Result<()>) {
        if self.0.remote.borrow().is_some() {
            self.remotely(work).ok();
        }
    }

    /// Loads a kernel in a worker that has yet to see it.
    fn introduce(&self, remote: &mut Remote, kernel: KernelId) -> Result<()> {
        if remote.loaded.contains(&kernel) {
            return Ok(());
        }
        let kernels = self.0.kernels.borrow();
        let (definition, variables) = kernels.get(&kernel).context("a kernel is not loaded")?;
        remote.ask::<()>(Question::Load(kernel, definition.clone()))?;
        remote.loaded.insert(kernel);
        let set = |(name, bytes): (&String, &Vec<u8>)| {
            remote.order(Order::SetVariable(kernel, name.clone()), bytes)
        };
        variables.iter().try_for_each(set)
    }

    fn introduce_all(&self, remote: &mut Remote, commands: &[Command]) -> Result<()> {
        let mut kernels = commands.iter().filter_map(Command::kernel);
        kernels.try_for_each(|kernel| self.introduce(remote, kernel))
    }

    /// The launcher in this process, if it is to copy this many bytes. The worker is idle by then.
    fn copier(&self, bytes: usize) -> Result<Option<Rc<dyn Launcher>>> {
        if !self.is_isolated() {
            return Ok(self.owner());
        }
        let owner = self.owner().filter(|_| bytes > MOST_PIPED_BYTES);
        owner.map(|owner| self.synchronize().map(|()| owner)).transpose()
    }
}

impl Launcher for Supervisor {
    fn allocate(&self, bytes: usize, place: Place) -> Result<u64> {
        let Some(owner) = self.owner() else {
            return self.remotely(|remote| remote.ask(Question::Allocate(bytes, place)));
        };
        // Memory that was freed here is not the card's again until the worker has let go of it.
        owner.allocate(bytes, place).or_else(|_| {
            self.synchronize()?;
            owner.allocate(bytes, place)
        })
    }

    fn free(&self, address: u64) {
        match self.owner() {
            Some(owner) => {
                owner.free(address);
                self.tidy(|_| Ok(()));
            }
            None => self.tidy(|remote| remote.order(Order::Free(address), &[])),
        }
    }

    fn upload(&self, to: u64, bytes: &[u8]) -> Result<()> {
        match self.copier(bytes.len())? {
            Some(local) if self.is_isolated() => {
                local.upload(to, bytes).and_then(|()| local.synchronize())
            }
            Some(local) => local.upload(to, bytes),
            None => self.remotely(|remote| remote.order(Order::Upload(to), bytes)),
        }
    }

    fn download(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        if let Some(local) = self.copier(bytes.len())? {
            return local.download(from, bytes);
        }
        let question = Question::Download(from, bytes.len());
        bytes.copy_from_slice(&self.remotely(|remote| remote.ask_for_bytes(question))?);
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        self.runner()
            .map_or_else(|| self.remotely(Remote::synchronize), |local| local.synchronize())
    }

    fn load(&self, kernel: KernelId, definition: &Definition) -> Result<()> {
        self.0.kernels.borrow_mut().insert(kernel, (definition.clone(), Variables::new()));
        let loaded = match self.runner() {
            Some(local) => local.load(kernel, definition),
            None => self.remotely(|remote| self.introduce(remote, kernel)),
        };
        loaded.inspect_err(|_| self.unload(kernel))
    }

    fn unload(&self, kernel: KernelId) {
        self.0.kernels.borrow_mut().remove(&kernel);
        self.owner().inspect(|local| local.unload(kernel));
        self.tidy(|remote| match remote.loaded.remove(&kernel) {
            true => remote.order(Order::Unload(kernel), &[]),
            false => Ok(()),
        });
    }

    fn set_variable(&self, kernel: KernelId, name: &str, bytes: &[u8]) -> Result<()> {
        self.remotely(|remote| {
            self.introduce(remote, kernel)?;
            remote.order(Order::SetVariable(kernel, name.into()), bytes)
        })?;
        let mut kernels = self.0.kernels.borrow_mut();
        kernels
            .entry(kernel)
            .and_modify(|(_, known)| drop(known.insert(name.into(), bytes.into())));
        Ok(())
    }

    fn variable(&self, kernel: KernelId, name: &str) -> Result<Vec<u8>> {
        self.remotely(|remote| {
            self.introduce(remote, kernel)?;
            remote.ask_for_bytes(Question::Variable(kernel, name.into()))
        })
    }

    fn can_add_bias(&self, product: &Product, tf32: bool, bias: Bias) -> Result<bool> {
        match self.runner() {
            Some(local) => local.can_add_bias(product, tf32, bias),
            None => self.remotely(|remote| remote.can_add_bias(product, tf32, bias)),
        }
    }

    fn plan_convolution(&self, shape: ConvolutionShape) -> Result<Option<[usize; 3]>> {
        match self.runner() {
            Some(local) => local.plan_convolution(shape),
            None => self.remotely(|remote| remote.ask(Question::PlanConvolution(shape))),
        }
    }

    fn run(&self, command: &Command) -> Result<()> {
        if let Some(local) = self.runner() {
            return local.run(command);
        }
        self.remotely(|remote| {
            self.introduce_all(remote, std::slice::from_ref(command))?;
            match command {
                Command::Upload { to, bytes } => remote.order(Order::Upload(*to), bytes),
                _ => remote.order(Order::Run(command.clone()), &[]),
            }
        })
    }

    fn record(&self, commands: &[Command], order: &[Turn]) -> Result<Box<dyn Graph>> {
        Ok(Box::new(Recording::new(self.clone(), commands.to_vec(), order.to_vec())?))
    }

    fn time(&self, timed: &Timed) -> Result<Vec<f64>> {
        self.remotely(|remote| {
            self.introduce(remote, timed.launch.kernel)?;
            remote.ask(Question::Time(timed.clone()))
        })
    }
}
