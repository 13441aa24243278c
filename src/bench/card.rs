//! Running and timing a plan on a real card.

use anyhow::Result;

use super::plan::{POISON, Plan, Step, Words};
use super::timer::{self, GPU_BUDGET, Timing};
use crate::cuda::{Arg, Buffer, Event, Function, Gpu, LaunchShape, Module, Stream};
use crate::kernel::library;

/// A card, with what it takes to time work on it.
pub struct Card {
    pub gpu: &'static Gpu,
    stream: Stream,
    start: Event,
    end: Event,
    /// Twice the size of the L2 cache. Reading it pushes everything else out.
    ballast: Buffer,
    ballast_totals: Buffer,
    read_ballast: Function,
}

const BALLAST_BLOCKS: u32 = 1024;

fn compile(gpu: &'static Gpu, file: &str, kernel: &str) -> Result<Function> {
    let source = library::source(file)?;
    Ok(Module::compile(gpu, &source.name, &source.text)?.function(kernel)?)
}

impl Card {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let (stream, ballast) = (Stream::new(gpu)?, Buffer::new(gpu, 2 * gpu.l2_bytes)?);
        stream.memset(ballast.address(), 0, 2 * gpu.l2_bytes)?;
        Ok(Self {
            gpu,
            stream,
            start: Event::new(gpu)?,
            end: Event::new(gpu)?,
            ballast,
            ballast_totals: Buffer::new(gpu, 4 * BALLAST_BLOCKS as usize)?,
            read_ballast: compile(gpu, "course/sum/vector.cu", "sum_vector")?,
        })
    }

    /// Without this, a small problem would be timed in the cache, at a speed that memory lacks.
    /// It also keeps the card busy while the host queues the work to be timed.
    fn empty_the_cache(&self) -> Result<()> {
        let args = [
            Arg::Pointer(self.ballast.address()),
            Arg::Pointer(self.ballast_totals.address()),
            Arg::I32((2 * self.gpu.l2_bytes / 4) as i32),
        ];
        let shape = LaunchShape::new([BALLAST_BLOCKS, 1, 1], [256, 1, 1]);
        Ok(self.stream.launch(&self.read_ballast, shape, &args)?)
    }

    /// Allocates the plan's arrays, uploads its inputs and poisons the rest.
    pub fn load<'a>(&'a self, plan: &'a Plan<'a>) -> Result<Loaded<'a>> {
        let mut buffers = Vec::new();
        for array in &plan.arrays {
            let buffer = Buffer::new(self.gpu, array.bytes)?;
            self.stream.memset(buffer.address(), POISON, array.bytes)?;
            buffers.push(buffer);
        }
        let addresses = buffers.iter().map(Buffer::address).collect();
        let loaded = Loaded { card: self, plan, _buffers: buffers, addresses, kernels: Vec::new() };
        loaded.upload()?;
        self.stream.synchronize()?;
        Ok(loaded)
    }
}

/// A plan whose arrays are on the card.
pub struct Loaded<'a> {
    card: &'a Card,
    plan: &'a Plan<'a>,
    _buffers: Vec<Buffer>,
    addresses: Vec<u64>,
    /// One for each launch of the plan, in order.
    kernels: Vec<Function>,
}

impl Loaded<'_> {
    fn upload(&self) -> Result<()> {
        for (array, &address) in self.plan.arrays.iter().zip(&self.addresses) {
            if let Some(content) = &array.content {
                self.card.stream.upload(address, content)?;
            }
        }
        Ok(())
    }

    /// Queues the plan's steps, and does not wait for them.
    fn start(&self) -> Result<()> {
        let (stream, mut kernels) = (&self.card.stream, self.kernels.iter());
        for step in &self.plan.steps {
            match step {
                Step::Launch(launch) => {
                    let kernel = kernels.next().expect("`first_run` has compiled every launch");
                    stream.launch(kernel, launch.shape, &launch.args(&self.addresses))?;
                }
                &Step::Zero(array) => {
                    stream.memset(self.addresses[array], 0, self.plan.arrays[array].bytes)?;
                }
                Step::Library(call) => call(stream, &self.addresses)?,
            }
        }
        Ok(())
    }

    /// Compiles, loads and runs the plan, and waits. This comes before any other run.
    pub fn first_run(&mut self) -> Result<()> {
        let mut previous: Option<(&str, Function)> = None;
        for launch in self.plan.launches() {
            let kernel = match previous {
                Some((name, kernel)) if name == launch.kernel => kernel,
                _ => compile(self.card.gpu, &launch.file, &launch.kernel)?,
            };
            self.kernels.push(kernel.clone());
            previous = Some((&launch.kernel, kernel));
        }
        self.start()?;
        Ok(self.card.stream.synchronize()?)
    }

    pub fn result(&self) -> Result<Words> {
        self.plan
            .result(|array, into| Ok(self.card.stream.download(self.addresses[array], into)?))
    }

    /// The time on the card, between two events; and how soon the host's calls returned.
    pub fn time(&self) -> Result<(Timing, f64)> {
        let Card { stream, start, end, .. } = self.card;
        let mut queueing = Vec::new();
        let timing = timer::repeat(GPU_BUDGET, || {
            self.card.empty_the_cache()?;
            stream.record(start)?;
            queueing.push(timer::clock(|| self.start())?);
            stream.record(end)?;
            Ok(end.seconds_since(start)?)
        })?;
        Ok((timing, Timing::of(queueing).map_or(0.0, |queueing| queueing.median)))
    }

    /// The time that the host waits, from inputs in its ordinary memory to results back there.
    pub fn time_with_copies(&self) -> Result<Timing> {
        let arrays = self.plan.arrays.iter().zip(&self.addresses);
        let results = arrays.filter(|(array, _)| array.is_result);
        // Not zeros, so that the system maps these pages now and not while the clock runs.
        let mut results: Vec<_> =
            results.map(|(array, &address)| (address, vec![POISON; array.bytes])).collect();
        let mut round_trip = || {
            self.upload()?;
            self.start()?;
            for (address, into) in &mut results {
                self.card.stream.download(*address, into)?;
            }
            Ok(())
        };
        timer::repeat(GPU_BUDGET, || timer::clock(&mut round_trip))
    }
}
