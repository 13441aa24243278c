//! The launcher for the simulator. Every launch is checked, and any finding is an error.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BinaryHeap;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::THREADS_A_BLOCK;
use super::kernels::{Code, Definition, KernelId};
use super::launcher::{Graph, Launcher, Operand, Place, Product};
use super::list::{Bias, Command, Launch};
use super::order::Turn;
use crate::cuda::{self, Arg, LaunchShape};
use crate::report::{Diagnostics, SourceText};
use crate::sim::{self, Card, CompileOptions, LaunchOptions, Machine, Program};
use crate::tensor::profile;

const T4: u32 = 75;

/// A clone is the same machine.
#[derive(Clone, Default)]
pub struct Simulated {
    machine: Rc<RefCell<Machine>>,
    programs: Rc<RefCell<FxHashMap<Code, Program>>>,
    kernels: Rc<RefCell<FxHashMap<KernelId, Loaded>>>,
    /// The kernel that stands in for cuBLAS.
    product: Rc<OnceCell<Loaded>>,
    /// What new memory holds, if it is not to be unset.
    filling: Option<u8>,
    /// How many more allocations it has room for, if there is a limit.
    room: Rc<Cell<Option<usize>>>,
}

type Loaded = (Program, sim::Kernel);

impl Simulated {
    /// One whose memory always holds something, and stays there for launches that are still queued.
    #[cfg(test)]
    pub fn like_a_card() -> Self {
        Self { filling: Some(0x55), ..Self::default() }
    }

    #[cfg(test)]
    pub fn with_room_for(allocations: usize) -> Self {
        Self { room: Rc::new(Cell::new(Some(allocations))), ..Self::default() }
    }

    fn compile(&self, definition: &Definition) -> Result<Loaded> {
        let Code::Source { name, text } = &definition.code else {
            bail!("the simulator runs CUDA C++, not machine code");
        };
        let mut programs = self.programs.borrow_mut();
        if !programs.contains_key(&definition.code) {
            let mut options = CompileOptions::default();
            if cuda::acts_as_t4() {
                options.card = Card::of(T4).context("the simulator has no T4")?;
                // Where there is an NVRTC, it has the last word on what that card can run.
                match cuda::compile(name, text, &cuda::Options::new(T4, cuda::Output::Cubin)) {
                    Ok(_) | Err(cuda::Error::Unavailable(_)) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            let program = sim::compile(&SourceText::new(name, text), &options)?;
            programs.insert(definition.code.clone(), program);
        }
        let program = &programs[&definition.code];
        let missing = || format!("{name} has no kernel `{}`", definition.name);
        Ok((program.clone(), program.kernel(&definition.name).with_context(missing)?.clone()))
    }

    /// With a card, the launch's time on it is estimated for the profile.
    fn launch(
        &self,
        (program, kernel): &Loaded,
        shape: LaunchShape,
        args: &[Arg],
        estimate: Option<Card>,
    ) -> Result<()> {
        let options = LaunchOptions { estimate, ..LaunchOptions::default() };
        let outcome =
            self.machine.borrow_mut().launch(program, kernel, shape, args, options, None)?;
        ensure!(outcome.diagnostics.is_empty(), Diagnostics(outcome.diagnostics));
        outcome.estimate.inspect(|estimate| profile::add_estimate(estimate.seconds));
        Ok(())
    }

    fn product(&self, product: &Product, bias: Option<Bias>) -> Result<()> {
        let matrix = |operand: &Operand| {
            let &Operand { address, strides: [row, column], batch_stride, is_bf16 } = operand;
            let numbers = [batch_stride, row, column, is_bf16.into()].map(|n| n as u32);
            Arg::Bytes([bytemuck::bytes_of(&address), bytemuck::bytes_of(&numbers)].concat())
        };
        let count = product.batches * product.rows * product.columns;
        let mut args = Vec::from([&product.out, &product.a, &product.b].map(matrix));
        args.push(Arg::Pointer(bias.map_or(0, |bias| bias.address)));
        let choices = [bias.is_some_and(|bias| bias.relu), product.accumulate];
        args.extend(choices.map(|choice| Arg::Bytes(vec![choice.into()])));
        args.extend(
            [product.rows, product.columns, product.depth, count].map(|n| Arg::I32(n as i32)),
        );
        let kernel = match self.product.get() {
            Some(kernel) => kernel,
            None => {
                let kernel = self.compile(&Definition::of_engine("product", "product")?)?;
                self.product.get_or_init(|| kernel)
            }
        };
        self.launch(kernel, LaunchShape::covering(count, THREADS_A_BLOCK), &args, None)
    }
}

/// What a product's bytes or its arithmetic take on a card. cuBLAS comes near that with large
/// matrices, and the kernel that stands in for it here does not.
fn least_seconds(product: &Product, tf32: bool, card: Card) -> Option<f64> {
    let (&Product { batches, rows, columns, depth, .. }, rates) = (product, card.rates?);
    let bytes = |operand: &Operand, count: usize| {
        let copies = if operand.batch_stride == 0 { 1 } else { batches };
        (copies * count * if operand.is_bf16 { 2 } else { 4 }) as f64
    };
    let moved = bytes(&product.a, rows * depth)
        + bytes(&product.b, depth * columns)
        + bytes(&product.out, rows * columns);
    let rate = match (product.a.is_bf16, tf32) {
        (true, _) => rates.tensor_multiply_adds,
        (_, true) => rates.tensor_multiply_adds / 2.0,
        _ => rates.float_lanes,
    };
    let work = (batches * rows * columns * depth) as f64 / f64::from(card.multiprocessors);
    let cycles = (work / rate).max(moved / rates.memory_bytes);
    Some(1e-6 * (rates.launch_microseconds + cycles / rates.megahertz))
}

impl Launcher for Simulated {
    fn allocate(&self, bytes: usize, _: Place) -> Result<u64> {
        ensure!(self.room.get() != Some(0), "out of memory");
        self.room.update(|room| room.map(|room| room - 1));
        let mut machine = self.machine.borrow_mut();
        let address = machine.alloc("tensor", bytes)?;
        self.filling.map_or(Ok(()), |byte| machine.fill(address, byte, bytes)).map(|()| address)
    }

    fn free(&self, address: u64) {
        self.room.update(|room| room.map(|room| room + 1));
        if self.filling.is_none() {
            // Only an address that `allocate` never gave out can fail here.
            let _ = self.machine.borrow_mut().free(address);
        }
    }

    fn upload(&self, to: u64, bytes: &[u8]) -> Result<()> {
        self.machine.borrow_mut().write(to, bytes)
    }

    fn download(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        let machine = self.machine.borrow();
        let unset = machine.unset(from, bytes.len())?;
        ensure!(unset.is_empty(), "no kernel wrote bytes {:?} of this tensor", unset[0]);
        machine.read(from, bytes)
    }

    /// Each launch runs to its end before the next, so there is never anything to wait for.
    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn load(&self, kernel: KernelId, definition: &Definition) -> Result<()> {
        let loaded = self.compile(definition)?;
        self.kernels.borrow_mut().insert(kernel, loaded);
        Ok(())
    }

    fn unload(&self, kernel: KernelId) {
        self.kernels.borrow_mut().remove(&kernel);
    }

    fn can_add_bias(&self, _: &Product, _: bool, _: Bias) -> Result<bool> {
        Ok(true)
    }

    fn run(&self, command: &Command) -> Result<()> {
        match *command {
            Command::Launch(Launch { kernel, shape, ref args }) => {
                let kernels = self.kernels.borrow();
                let kernel = kernels.get(&kernel).context("a kernel is not loaded")?;
                self.launch(kernel, shape, args, profile::card())
            }
            Command::Multiply { ref product, tf32, bias } => {
                let floor = profile::card().and_then(|card| least_seconds(product, tf32, card));
                floor.into_iter().for_each(profile::add_estimate);
                self.product(product, bias)
            }
            Command::Convolve(..) => bail!("the simulator has no cuDNN"),
            Command::Upload { to, ref bytes } => self.upload(to, bytes),
            Command::Copy { to, from, bytes } => self.machine.borrow_mut().copy(to, from, bytes),
        }
    }

    fn record(&self, commands: &[Command], order: &[Turn]) -> Result<Box<dyn Graph>> {
        let (commands, positions) = (commands.to_vec(), latest_first(order));
        Ok(Box::new(Kept { simulator: self.clone(), commands, positions }))
    }
}

/// The sequence that an order allows which is least like the list's own. So a command that fails
/// to wait for another gives a wrong result here, as it might on a card.
fn latest_first(order: &[Turn]) -> Vec<usize> {
    let mut waits = Vec::from_iter(order.iter().map(|turn| turn.after.len()));
    let mut followers = vec![Vec::new(); order.len()];
    for (position, turn) in order.iter().enumerate() {
        turn.after.iter().for_each(|&earlier| followers[earlier].push(position));
    }
    let mut ready = BinaryHeap::from_iter((0..order.len()).filter(|&at| waits[at] == 0));
    let next = || {
        let position = ready.pop()?;
        for &follower in &followers[position] {
            waits[follower] -= 1;
            ready.extend((waits[follower] == 0).then_some(follower));
        }
        Some(position)
    };
    std::iter::from_fn(next).collect()
}

/// Like a card's graph, this runs what it was given when it was recorded, or last updated.
struct Kept {
    simulator: Simulated,
    commands: Vec<Command>,
    positions: Vec<usize>,
}

impl Graph for Kept {
    fn update(&mut self, position: usize, launch: &Launch) -> Result<()> {
        self.commands[position] = Command::Launch(launch.clone());
        Ok(())
    }

    fn run(&self) -> Result<()> {
        self.positions.iter().try_for_each(|&at| self.simulator.run(&self.commands[at]))
    }
}
