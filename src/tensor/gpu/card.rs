//! The launcher for a real card: a stream, NVRTC's modules, cuBLAS and CUDA graphs.

use std::cell::{OnceCell, Ref, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arena::Arena;
use super::kernels::{Code, Definition, KernelId};
use super::launcher::{Graph, LARGE_BYTES, Launcher, Operand, Place, Product, SLACK_BYTES, Timed};
use super::list::{Bias, Command, Launch};
use super::order::Turn;
use crate::cuda::{
    self, Buffer, CacheFlusher, ConvolutionShape, Dnn, Event, Function, Gemm, Gpu, Matrix, Module,
    Node, Precision, Stream,
};

/// Timing takes the fewest runs, and then more until the most or the budget is reached.
const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 50;
const TIME_BUDGET: Duration = Duration::from_millis(200);

pub struct Card {
    gpu: &'static Gpu,
    stream: Rc<Stream>,
    /// Without one, memory comes from the driver's own allocator, as `buffers`.
    arena: Option<Rc<RefCell<Arena>>>,
    /// `None` if it is not installed, or does not start.
    dnn: OnceCell<Option<Dnn>>,
    buffers: RefCell<FxHashMap<u64, Buffer>>,
    modules: RefCell<FxHashMap<Code, Module>>,
    functions: RefCell<FxHashMap<KernelId, Function>>,
}

impl Card {
    pub fn new(gpu: &'static Gpu, arena: Option<Rc<RefCell<Arena>>>) -> Result<Self> {
        Ok(Self {
            gpu,
            stream: Rc::new(Stream::new(gpu)?),
            arena,
            dnn: OnceCell::new(),
            buffers: RefCell::default(),
            modules: RefCell::default(),
            functions: RefCell::default(),
        })
    }

    fn function(&self, kernel: KernelId) -> Result<Ref<'_, Function>> {
        let known = Ref::filter_map(self.functions.borrow(), |all| all.get(&kernel));
        known.ok().context("a kernel is not loaded")
    }

    fn module(&self, code: &Code) -> Result<Module> {
        if let Some(known) = self.modules.borrow().get(code) {
            return Ok(known.clone());
        }
        match code {
            Code::Compiled(image) => Ok(Module::load(self.gpu, image)?),
            Code::Source { name, text } => {
                let module = Module::compile(self.gpu, name, text)?;
                self.modules.borrow_mut().insert(code.clone(), module.clone());
                Ok(module)
            }
        }
    }

    fn multiply(&self, gemm: &Gemm, bias: Option<Bias>) -> Result<()> {
        let blas = self.stream.blas()?;
        match bias {
            Some(Bias { address, relu }) => {
                blas.gemm_bias(gemm, address, relu)?.context("cuBLAS cannot add this bias")
            }
            None => Ok(blas.gemm(gemm)?),
        }
    }

    fn dnn(&self) -> Option<&Dnn> {
        // It uses cuBLASLt, and should get the one that we chose.
        self.dnn
            .get_or_init(|| self.stream.blas().and_then(|_| Dnn::new(&self.stream)).ok())
            .as_ref()
    }

    /// Runs commands while the stream is being captured, and notes the node of each launch.
    fn capture(&self, commands: &[Command], order: &[Turn]) -> Result<Nodes> {
        // A library's call may make several nodes, or none.
        let (mut nodes, mut ends) = (Nodes::default(), Vec::<Vec<Node>>::new());
        let mut loose = FxHashSet::default();
        for (position, (command, turn)) in commands.iter().zip(order).enumerate() {
            let mut after = Vec::from_iter(turn.after.iter().flat_map(|&at| &ends[at]).copied());
            let mut named = FxHashSet::default();
            after.retain(|&node| named.insert(node));
            loose.retain(|node| !named.contains(node));
            self.stream.capture_after(&after)?;
            match command {
                Command::Multiply { .. } => {
                    self.stream.blas()?.in_workspace(turn.workspace, || self.run(command))??;
                }
                _ => self.run(command)?,
            }
            let own = self.stream.last_captured()?;
            if let (Command::Launch(Launch { kernel, .. }), &[node]) = (command, &own[..]) {
                nodes.insert(position, (node, self.function(*kernel)?.clone()));
            }
            loose.extend(&own);
            ends.push(own);
        }
        self.stream.capture_after(&Vec::from_iter(loose))?;
        Ok(nodes)
    }
}

/// cuBLAS is column-major, and a row-major matrix is its own transpose to it.
/// So `out = a b` is asked for as `outᵀ = bᵀ aᵀ`.
fn as_gemm(product: &Product, tf32: bool) -> Gemm {
    let matrix = |operand: &Operand, columns: usize| {
        let [down, across] = operand.strides;
        let transposed = across != 1 || down < columns;
        let leading = if transposed { across } else { down };
        let Operand { address, batch_stride, is_bf16, .. } = *operand;
        Matrix { address, leading, transposed, batch_stride, is_bf16 }
    };
    let Product { rows, columns, depth, .. } = *product;
    let (a, b) = (matrix(&product.a, depth), matrix(&product.b, columns));
    Gemm {
        beta: if product.accumulate { 1.0 } else { 0.0 },
        batches: product.batches,
        precision: if tf32 && !a.is_bf16 { Precision::Tf32 } else { Precision::F32 },
        ..Gemm::new([columns, rows, depth], b, a, matrix(&product.out, columns))
    }
}

impl Launcher for Card {
    fn allocate(&self, bytes: usize, place: Place) -> Result<u64> {
        if let Some(arena) = &self.arena {
            return arena.borrow_mut().allocate(bytes, place);
        }
        let buffer =
            Buffer::new(self.gpu, bytes + if bytes < LARGE_BYTES { SLACK_BYTES } else { 0 })?;
        let address = buffer.address();
        self.buffers.borrow_mut().insert(address, buffer);
        Ok(address)
    }

    fn free(&self, address: u64) {
        match &self.arena {
            Some(arena) => arena.borrow_mut().free(address),
            None => drop(self.buffers.borrow_mut().remove(&address)),
        }
    }

    fn upload(&self, to: u64, bytes: &[u8]) -> Result<()> {
        Ok(self.stream.upload(to, bytes)?)
    }

    fn download(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        Ok(self.stream.download(from, bytes)?)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    fn load(&self, kernel: KernelId, definition: &Definition) -> Result<()> {
        let function = self.module(&definition.code)?.function(&definition.name)?;
        self.functions.borrow_mut().insert(kernel, function);
        Ok(())
    }

    fn unload(&self, kernel: KernelId) {
        self.functions.borrow_mut().remove(&kernel);
    }

    fn set_variable(&self, kernel: KernelId, name: &str, bytes: &[u8]) -> Result<()> {
        let Ok((address, size)) = self.function(kernel)?.module.global(name) else { return Ok(()) };
        self.upload(address, &bytes[..size.min(bytes.len())])
    }

    fn variable(&self, kernel: KernelId, name: &str) -> Result<Vec<u8>> {
        let (address, size) = self.function(kernel)?.module.global(name).unwrap_or_default();
        let mut bytes = vec![0; size];
        self.download(address, &mut bytes).map(|()| bytes)
    }

    fn time(&self, Timed { launch, reset, variables }: &Timed) -> Result<Vec<f64>> {
        let (kernel, stream) = (launch.kernel, &*self.stream);
        let values = variables.iter().map(|name| self.variable(kernel, name));
        let values = values.collect::<Result<Vec<_>>>()?;
        let (start, end) = (Event::new(self.gpu)?, Event::new(self.gpu)?);
        let flusher = CacheFlusher::new(self.gpu, stream)?;
        let (began, mut seconds) = (Instant::now(), Vec::new());
        while seconds.len() <= FEWEST_RUNS
            || (seconds.len() <= MOST_RUNS && began.elapsed() < TIME_BUDGET)
        {
            flusher.flush(stream)?;
            stream.record(&start)?;
            stream.launch(&*self.function(kernel)?, launch.shape, &launch.args)?;
            stream.record(&end)?;
            seconds.push(end.seconds_since(&start)?);
            reset.iter().try_for_each(|command| self.run(command))?;
            for (name, value) in variables.iter().zip(&values) {
                self.set_variable(kernel, name, value)?;
            }
        }
        self.synchronize()?;
        // The first run also loads the code.
        Ok(seconds.split_off(1))
    }

    fn can_add_bias(&self, product: &Product, tf32: bool, bias: Bias) -> Result<bool> {
        Ok(self.stream.blas()?.can_add_bias(&as_gemm(product, tf32), bias.address, bias.relu)?)
    }

    fn plan_convolution(&self, shape: ConvolutionShape) -> Result<Option<[usize; 3]>> {
        Ok(self.dnn().and_then(|dnn| dnn.plan(shape)))
    }

    fn run(&self, command: &Command) -> Result<()> {
        match *command {
            Command::Launch(Launch { kernel, shape, ref args }) => {
                self.stream.launch(&*self.function(kernel)?, shape, args)?;
            }
            Command::Multiply { ref product, tf32, bias } => {
                self.multiply(&as_gemm(product, tf32), bias)?;
            }
            Command::Convolve(shape, which, addresses) => {
                self.dnn().context("cuDNN has gone")?.convolve(
                    &self.stream,
                    shape,
                    which,
                    addresses,
                )?;
            }
            Command::Upload { to, ref bytes } => self.upload(to, bytes)?,
            Command::Copy { to, from, bytes } => self.stream.copy(to, from, bytes)?,
        }
        Ok(())
    }

    fn record(&self, commands: &[Command], order: &[Turn]) -> Result<Box<dyn Graph>> {
        self.stream.begin_capture()?;
        let nodes = self.capture(commands, order);
        // Even a capture that failed has to end, or the stream would never run anything again.
        let (graph, nodes) = (self.stream.end_capture(), nodes?);
        Ok(Box::new(Captured { graph: graph?, nodes, stream: self.stream.clone() }))
    }
}

/// The node and the kernel of each launch, by its position among the commands.
type Nodes = FxHashMap<usize, (Node, Function)>;

struct Captured {
    graph: cuda::Graph,
    nodes: Nodes,
    stream: Rc<Stream>,
}

impl Graph for Captured {
    fn update(&mut self, position: usize, launch: &Launch) -> Result<()> {
        let (node, function) = &self.nodes[&position];
        Ok(self.graph.update(node, function, launch.shape, &launch.args)?)
    }

    fn run(&self) -> Result<()> {
        Ok(self.graph.launch(&self.stream)?)
    }
}
