//! Choosing where tensors are computed.

use std::cell::RefCell;
use std::rc::Rc;
use std::str::FromStr;

use anyhow::{Result, bail};

use super::fusion;
use super::gpu::Accelerator;

/// A device as the learner names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The GPU if one works, else the CPU.
    #[default]
    Auto,
    Cpu,
    Gpu,
    /// The GPU back end, with its kernels run on the simulator.
    Sim,
}

impl FromStr for DeviceChoice {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "cpu" => Self::Cpu,
            "gpu" | "cuda" => Self::Gpu,
            "sim" => Self::Sim,
            _ => bail!("there is no device `{name}`: choose auto, cpu, gpu or sim"),
        })
    }
}

#[derive(Clone)]
pub enum Device {
    Cpu,
    /// A real card or the simulator: whatever launches kernels.
    Cuda(Rc<Accelerator>),
}

thread_local! {
    static CURRENT: RefCell<Device> = const { RefCell::new(Device::Cpu) };
    static CARD: RefCell<Option<Device>> = const { RefCell::new(None) };
    static SIMULATOR: Device = Device::Cuda(Accelerator::simulated());
}

impl Device {
    /// Where this thread's operations run.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    /// Finds a device. Asking for a GPU where there is none is an error.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        match choice {
            DeviceChoice::Auto => Ok(Self::open(DeviceChoice::Gpu).unwrap_or(Self::Cpu)),
            DeviceChoice::Cpu => Ok(Self::Cpu),
            DeviceChoice::Sim => Ok(SIMULATOR.with(Self::clone)),
            DeviceChoice::Gpu => CARD.with_borrow_mut(|card| match card {
                Some(card) => Ok(card.clone()),
                None => Ok(card.insert(Self::Cuda(Accelerator::on_card()?)).clone()),
            }),
        }
    }

    /// Finds a device and makes it the current one.
    pub fn select(choice: DeviceChoice) -> Result<Self> {
        let device = Self::open(choice)?;
        CURRENT.set(device.clone());
        Ok(device)
    }

    /// Does some work with this as the current device.
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = CURRENT.replace(self.clone());
        let result = work();
        CURRENT.set(before);
        result
    }

    /// `cpu`, `gpu` or `sim`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda(gpu) if gpu.is_simulated() => "sim",
            Self::Cuda(_) => "gpu",
        }
    }

    /// Whether this is a real card.
    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Cuda(gpu) if !gpu.is_simulated())
    }

    /// Gives the card the memory that tensors hold idle, for work that allocates its own.
    pub fn release_idle_memory() {
        if let Some(Self::Cuda(gpu)) = CARD.with_borrow(Clone::clone) {
            gpu.release_idle();
        }
    }

    /// Waits for all the work that was asked for.
    pub fn synchronize(&self) -> Result<()> {
        fusion::compute_all()?;
        match self {
            Self::Cpu => Ok(()),
            Self::Cuda(gpu) => gpu.synchronize(),
        }
    }
}
