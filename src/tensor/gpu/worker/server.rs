//! The worker's side: it passes each request to a launcher of its own.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::protocol::{Failure, Order, Question, Reply, Request};
use crate::cuda::{self, Gpu, Handle, Mapping, Reservation};
use crate::tensor::gpu::launcher::{Graph, Launcher};

pub struct Server {
    launcher: Result<Rc<dyn Launcher>, Failure>,
    graphs: FxHashMap<u64, Box<dyn Graph>>,
    /// The prompt's memory, by address.
    mappings: FxHashMap<u64, Mapping>,
    reservation: Option<Reservation>,
}

fn failure(error: &anyhow::Error, is_fatal: bool) -> Failure {
    let code = error.downcast_ref().and_then(cuda::Error::driver_name);
    Failure { message: format!("{error:#}"), code, is_fatal }
}

fn encoded(answer: impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(&answer)?)
}

impl Server {
    pub fn new(launcher: Result<Rc<dyn Launcher>>) -> Self {
        let (graphs, mappings) = Default::default();
        let launcher = launcher.map_err(|error| failure(&error, true));
        Self { launcher, graphs, mappings, reservation: None }
    }

    /// Gives the reply to a question. Once work has been lost, every reply is that failure.
    pub fn serve(
        &mut self,
        request: Request,
        bytes: &[u8],
        handle: Option<Handle>,
    ) -> Option<(Reply, Vec<u8>)> {
        use Question::{Download, Synchronize, Time, Variable};
        let is_question = matches!(request, Request::Question(_));
        let result = self.launcher.clone().and_then(|launcher| match request {
            Request::Order(order) => match self.obey(&*launcher, order, bytes) {
                Ok(()) => Ok(Vec::new()),
                Err(error) => Err(failure(&error, true)),
            },
            Request::Question(question) => {
                let waits = matches!(question, Download(..) | Variable(..) | Synchronize | Time(_));
                // A kernel's fault shows in whichever call comes next, and in every wait.
                self.answer(&*launcher, question, handle).map_err(|error| {
                    match launcher.synchronize() {
                        Err(fault) if !waits => failure(&fault, true),
                        _ => failure(&error, waits),
                    }
                })
            }
        });
        if let Err(failure @ Failure { is_fatal: true, .. }) = &result {
            // Tidying up after a fault is slow, and the process is about to be ended.
            std::mem::forget(std::mem::replace(&mut self.launcher, Err(failure.clone())));
        }
        is_question.then(|| match result {
            Ok(bytes) => (Ok(()), bytes),
            Err(failure) => (Err(failure), Vec::new()),
        })
    }

    fn obey(&mut self, launcher: &dyn Launcher, order: Order, bytes: &[u8]) -> Result<()> {
        match order {
            Order::Unmap(address) => drop(self.mappings.remove(&address)),
            Order::Free(address) => launcher.free(address),
            Order::Upload(to) => launcher.upload(to, bytes)?,
            Order::SetVariable(kernel, name) => launcher.set_variable(kernel, &name, bytes)?,
            Order::Unload(kernel) => launcher.unload(kernel),
            Order::Run(command) => launcher.run(&command)?,
            Order::RunGraph(graph, updates) => {
                let graph = self.graphs.get_mut(&graph).context("a graph has not been recorded")?;
                updates
                    .iter()
                    .try_for_each(|(position, launch)| graph.update(*position, launch))?;
                graph.run()?;
            }
            Order::DropGraph(graph) => drop(self.graphs.remove(&graph)),
        }
        Ok(())
    }

    fn answer(
        &mut self,
        launcher: &dyn Launcher,
        question: Question,
        handle: Option<Handle>,
    ) -> Result<Vec<u8>> {
        match question {
            Question::Reserve(addresses) => {
                let reservation = Reservation::new(Gpu::shared()?, addresses.clone())?;
                ensure!(
                    reservation.range == addresses,
                    "the worker cannot see tensors at the prompt's addresses\n\
                     help: start again with LEARN_SHARE_MEMORY=0"
                );
                self.reservation = Some(reservation);
                encoded(())
            }
            Question::Map(address, bytes) => {
                let handle = handle.context("shared memory came without its handle")?;
                let mapping = Mapping::import(Gpu::shared()?, handle, address, bytes)?;
                self.mappings.insert(address, mapping);
                encoded(())
            }
            Question::Allocate(bytes, place) => encoded(launcher.allocate(bytes, place)?),
            Question::Download(from, length) => {
                let mut bytes = vec![0; length];
                launcher.download(from, &mut bytes).map(|()| bytes)
            }
            Question::Variable(kernel, name) => launcher.variable(kernel, &name),
            Question::Synchronize => launcher.synchronize().and_then(encoded),
            Question::Load(kernel, definition) => {
                launcher.load(kernel, &definition).and_then(encoded)
            }
            Question::CanAddBias(product, tf32, bias) => {
                encoded(launcher.can_add_bias(&product, tf32, bias)?)
            }
            Question::PlanConvolution(shape) => encoded(launcher.plan_convolution(shape)?),
            Question::Record(graph, commands, order) => {
                self.graphs.insert(graph, launcher.record(&commands, &order)?);
                encoded(())
            }
            Question::Time(timed) => encoded(launcher.time(&timed)?),
        }
    }
}
