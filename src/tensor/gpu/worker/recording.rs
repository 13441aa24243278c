//! A graph that follows its launches from this process to a worker, and from one worker to the next.

use std::cell::{Cell, RefCell};

use anyhow::Result;

use super::Supervisor;
use super::protocol::{Order, Question};
use crate::tensor::gpu::launcher::Graph;
use crate::tensor::gpu::list::{Command, Launch};
use crate::tensor::gpu::order::Turn;

pub struct Recording {
    supervisor: Supervisor,
    number: u64,
    commands: Vec<Command>,
    order: Vec<Turn>,
    local: Option<Box<dyn Graph>>,
    /// What the worker is to be told with the next run.
    updates: RefCell<Vec<(usize, Launch)>>,
    /// Of the worker that holds it.
    generation: Cell<u64>,
}

impl Recording {
    pub fn new(supervisor: Supervisor, commands: Vec<Command>, order: Vec<Turn>) -> Result<Self> {
        let number = supervisor.0.graphs.replace(supervisor.0.graphs.get() + 1);
        let local = supervisor.runner().map(|local| local.record(&commands, &order)).transpose()?;
        let (updates, generation) = Default::default();
        let recording = Self { supervisor, number, commands, order, local, updates, generation };
        recording.follow_worker().map(|()| recording)
    }

    fn is_current(&self) -> bool {
        self.generation.get() == self.supervisor.0.generation.get()
    }

    fn follow_worker(&self) -> Result<()> {
        if !self.is_current() {
            self.supervisor.remotely(|remote| {
                self.supervisor.introduce_all(remote, &self.commands)?;
                remote.ask::<()>(Question::Record(
                    self.number,
                    self.commands.clone(),
                    self.order.clone(),
                ))
            })?;
            self.generation.set(self.supervisor.0.generation.get());
        }
        Ok(())
    }
}

impl Graph for Recording {
    fn update(&mut self, position: usize, launch: &Launch) -> Result<()> {
        self.commands[position] = Command::Launch(launch.clone());
        match self.local.as_mut().filter(|_| !self.supervisor.is_isolated()) {
            Some(local) => local.update(position, launch),
            None => {
                self.updates.get_mut().push((position, launch.clone()));
                Ok(())
            }
        }
    }

    fn run(&self) -> Result<()> {
        match self.local.as_ref().filter(|_| !self.supervisor.is_isolated()) {
            Some(local) => local.run(),
            None => {
                self.follow_worker()?;
                let order = Order::RunGraph(self.number, self.updates.take());
                self.supervisor.remotely(|remote| remote.order(order, &[]))
            }
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.is_current() {
            self.supervisor.tidy(|remote| remote.order(Order::DropGraph(self.number), &[]));
        }
    }
}
