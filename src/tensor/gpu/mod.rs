//! The GPU back end: launches the kernels of `kernels/engine` on a real card or on the simulator.

mod card;
mod launcher;
mod memory;
mod replay;
mod simulated;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use anyhow::Result;

pub use launcher::{Operand, Product};
pub use memory::Block;
pub use replay::Replayer;

use super::Tensor;
use crate::cuda::{Arg, Gpu, LaunchShape};
use launcher::{KernelName, Launcher};

const THREADS_A_BLOCK: u32 = 256;

/// Something that runs kernels, with its pool of memory.
pub struct Accelerator {
    launcher: Box<dyn Launcher>,
    card: Option<&'static Gpu>,
    pool: RefCell<memory::Pool>,
    /// Set while a training step is being watched or recorded.
    watch: RefCell<Option<replay::Watch>>,
    may_branch: Cell<bool>,
    tf32: Cell<bool>,
    ticket: OnceCell<Rc<Block>>,
}

impl Accelerator {
    pub fn on_card() -> Result<Rc<Self>> {
        let gpu = Gpu::shared()?;
        Ok(Self::new(Box::new(card::Card::new(gpu)?), Some(gpu)))
    }

    pub fn simulated() -> Rc<Self> {
        Self::new(Box::<simulated::Simulated>::default(), None)
    }

    fn new(launcher: Box<dyn Launcher>, card: Option<&'static Gpu>) -> Rc<Self> {
        Rc::new(Self {
            launcher,
            card,
            pool: RefCell::default(),
            watch: RefCell::default(),
            may_branch: Cell::new(false),
            tf32: Cell::new(false),
            ticket: OnceCell::new(),
        })
    }

    /// The real card, or `None` on the simulator.
    pub fn card(&self) -> Option<&'static Gpu> {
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
        args: &[&dyn ToArg],
    ) -> Result<()> {
        if shape.grid.contains(&0) {
            return Ok(());
        }
        self.note((kernel, shape.grid, shape.block));
        let args = args.iter().map(|arg| self.noted_arg(*arg)).collect::<Result<Vec<_>>>()?;
        self.launcher.launch(KernelName { file, kernel }, shape, &args)
    }

    /// Launches a kernel with one thread for each of `count` elements.
    pub fn launch_each(
        self: &Rc<Self>,
        file: &'static str,
        kernel: &'static str,
        count: usize,
        args: &[&dyn ToArg],
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.launch(file, kernel, LaunchShape::covering(count, THREADS_A_BLOCK), args)
    }

    pub(super) fn product(&self, product: &Product) -> Result<()> {
        self.note((product.batches, product.rows, product.columns, product.depth));
        self.launcher.product(product, self.tf32())
    }

    /// A product with a bias added to each row, and perhaps ReLU. Says whether it could be done.
    pub(super) fn product_with_bias(
        &self,
        product: &Product,
        bias: u64,
        relu: bool,
    ) -> Result<bool> {
        self.note((product.rows, product.columns, product.depth, relu));
        self.launcher.product_with_bias(product, self.tf32(), bias, relu)
    }

    /// Whether products may round their factors to TF32, the tensor cores' 19-bit format.
    pub fn tf32(&self) -> bool {
        self.tf32.get()
    }

    /// Returns the setting that was in force.
    pub fn set_tf32(&self, allowed: bool) -> bool {
        self.tf32.replace(allowed)
    }

    /// Does some work within which [`Self::aside`] really branches. All branches join at its end.
    pub fn branching<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.may_branch.replace(true) {
            return work();
        }
        let result = work();
        self.may_branch.set(false);
        self.launcher.join()?;
        self.release_held();
        result
    }

    /// Does work that waits for everything launched so far, but that nothing waits for until the
    /// branches join. Work with the same `branch` number stays in order.
    pub fn aside<T>(&self, branch: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.may_branch.get() {
            return work();
        }
        self.hold_freed_blocks();
        self.launcher.enter_branch(branch)?;
        self.may_branch.set(false);
        let result = work();
        self.may_branch.set(true);
        self.launcher.leave_branch();
        result
    }

    /// The counter that `grid_sum` of `block.cuh` needs. Not for work done aside.
    pub fn ticket(self: &Rc<Self>) -> Result<Rc<Block>> {
        if let Some(ticket) = self.ticket.get() {
            return Ok(ticket.clone());
        }
        let ticket = self.adopt(&[0; 4])?;
        Ok(self.ticket.get_or_init(|| ticket).clone())
    }

    pub fn synchronize(&self) -> Result<()> {
        self.note_host_read()?;
        self.launcher.synchronize()
    }
}

/// What can be passed to a kernel. A `usize` becomes an `int`, and `None` a null pointer.
pub trait ToArg {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg>;
}

impl Tensor {
    /// Where this tensor's first element is on `gpu`.
    pub fn address(&self, gpu: &Rc<Accelerator>) -> Result<u64> {
        Ok(gpu.address_of(&self.storage.block(gpu)?) + 4 * self.offset() as u64)
    }
}

impl ToArg for Tensor {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg> {
        self.address(gpu).map(Arg::Pointer)
    }
}

impl ToArg for Rc<Block> {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg> {
        Ok(Arg::Pointer(gpu.address_of(self)))
    }
}

impl<T: ToArg> ToArg for Option<T> {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg> {
        self.as_ref().map_or(Ok(Arg::Pointer(0)), |value| value.to_arg(gpu))
    }
}

impl<T: ToArg> ToArg for &T {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg> {
        T::to_arg(self, gpu)
    }
}

impl ToArg for usize {
    fn to_arg(&self, _: &Rc<Accelerator>) -> Result<Arg> {
        Ok(Arg::I32(i32::try_from(*self)?))
    }
}

impl ToArg for u32 {
    fn to_arg(&self, _: &Rc<Accelerator>) -> Result<Arg> {
        Ok(Arg::U32(*self))
    }
}

impl ToArg for f32 {
    fn to_arg(&self, _: &Rc<Accelerator>) -> Result<Arg> {
        Ok(Arg::F32(*self))
    }
}

impl ToArg for bool {
    fn to_arg(&self, _: &Rc<Accelerator>) -> Result<Arg> {
        Ok(Arg::Bytes(vec![u8::from(*self)]))
    }
}

/// A `#[repr(C)]` struct of plain numbers, passed by value.
pub struct ByValue<T>(pub T);

impl<T: bytemuck::Pod> ToArg for ByValue<T> {
    fn to_arg(&self, _: &Rc<Accelerator>) -> Result<Arg> {
        Ok(Arg::Bytes(bytemuck::bytes_of(&self.0).to_vec()))
    }
}
