//! The launcher for the simulator. Every launch is checked, and any finding is an error.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::THREADS_A_BLOCK;
use super::launcher::{KernelName, Launcher, Operand, Product};
use crate::cuda::{Arg, LaunchShape};
use crate::report::Diagnostics;
use crate::sim::{self, CompileOptions, LaunchOptions, Machine, Program};

type Command = Box<dyn Fn(&mut Machine) -> Result<()>>;

#[derive(Default)]
pub struct Simulated {
    machine: Rc<RefCell<Machine>>,
    programs: RefCell<FxHashMap<&'static str, Program>>,
    recording: RefCell<Option<Vec<Command>>>,
}

impl Simulated {
    fn submit(&self, command: impl Fn(&mut Machine) -> Result<()> + 'static) -> Result<()> {
        match &mut *self.recording.borrow_mut() {
            Some(commands) => commands.push(Box::new(command)),
            None => command(&mut self.machine.borrow_mut())?,
        }
        Ok(())
    }

    fn program(&self, name: KernelName) -> Result<Program> {
        Ok(match self.programs.borrow_mut().entry(name.file) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                place.insert(sim::compile(&name.source()?, &CompileOptions::default())?).clone()
            }
        })
    }
}

impl Launcher for Simulated {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.machine.borrow_mut().alloc("tensor", bytes)
    }

    fn free(&self, address: u64) {
        // Only an address that `allocate` never gave out can fail here.
        let _ = self.machine.borrow_mut().free(address);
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

    fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        self.submit(move |machine| machine.copy(to, from, bytes))
    }

    fn launch(&self, name: KernelName, shape: LaunchShape, args: &[Arg]) -> Result<()> {
        let (program, args) = (self.program(name)?, args.to_vec());
        self.submit(move |machine| {
            let missing = || format!("{}.cu has no kernel `{}`", name.file, name.kernel);
            let kernel = program.kernel(name.kernel).with_context(missing)?;
            let outcome =
                machine.launch(&program, kernel, shape, &args, LaunchOptions::default())?;
            ensure!(outcome.diagnostics.is_empty(), Diagnostics(outcome.diagnostics));
            Ok(())
        })
    }

    fn product(&self, product: &Product, _: bool) -> Result<()> {
        let strides = |Operand { strides: [row, column], batch_stride, .. }: &Operand| {
            Arg::Bytes([batch_stride, row, column].map(|&n| (n as u32).to_le_bytes()).concat())
        };
        let operands = [&product.out, &product.a, &product.b];
        let count = product.batches * product.rows * product.columns;
        let mut args = Vec::from(operands.map(|operand| Arg::Pointer(operand.address)));
        args.extend(operands.map(strides));
        args.push(Arg::Bytes(vec![product.accumulate.into()]));
        args.extend(
            [product.rows, product.columns, product.depth, count].map(|n| Arg::I32(n as i32)),
        );
        let name = KernelName { file: "product", kernel: "product" };
        self.launch(name, LaunchShape::covering(count, THREADS_A_BLOCK), &args)
    }

    fn product_with_bias(&self, _: &Product, _: bool, _: u64, _: bool) -> Result<bool> {
        Ok(false)
    }

    // Each launch runs to its end before the next, so there is never anything to wait for.

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn enter_branch(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn leave_branch(&self) {}

    fn join(&self) -> Result<()> {
        Ok(())
    }

    fn begin_recording(&self) -> Result<()> {
        self.recording.replace(Some(Vec::new()));
        Ok(())
    }

    fn end_recording(&self) -> Result<Box<dyn Fn() -> Result<()>>> {
        let (commands, machine) = (self.recording.take().unwrap_or_default(), self.machine.clone());
        Ok(Box::new(move || commands.iter().try_for_each(|run| run(&mut machine.borrow_mut()))))
    }
}
