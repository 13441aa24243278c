//! The launcher for a real card: streams, NVRTC's modules, cuBLAS and CUDA graphs.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::rc::Rc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::launcher::{KernelName, Launcher, Operand, Product};
use crate::cuda::{
    Arg, Buffer, Event, Function, Gemm, Gpu, LaunchShape, Matrix, Module, Precision, Stream,
};

const BRANCHES: usize = 4;

pub struct Card {
    gpu: &'static Gpu,
    main: Rc<Stream>,
    branches: Vec<Branch>,
    /// The branch that launches go to, if not the main stream.
    branch: Cell<Option<usize>>,
    /// Stays outside any recording.
    uploads: Stream,
    recording: Cell<bool>,
    marker: Event,
    buffers: RefCell<FxHashMap<u64, Buffer>>,
    modules: RefCell<FxHashMap<&'static str, Module>>,
    functions: RefCell<FxHashMap<KernelName, Function>>,
}

struct Branch {
    stream: Stream,
    is_open: Cell<bool>,
}

impl Card {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let branch = |_| Ok(Branch { stream: Stream::new(gpu)?, is_open: Cell::new(false) });
        Ok(Self {
            gpu,
            main: Rc::new(Stream::new(gpu)?),
            branches: (0..BRANCHES).map(branch).collect::<Result<_>>()?,
            branch: Cell::new(None),
            uploads: Stream::new(gpu)?,
            recording: Cell::new(false),
            marker: Event::new(gpu)?,
            buffers: RefCell::default(),
            modules: RefCell::default(),
            functions: RefCell::default(),
        })
    }

    fn stream(&self) -> &Stream {
        self.branch.get().map_or(&self.main, |branch| &self.branches[branch].stream)
    }

    fn load(&self, name: KernelName) -> Result<Function> {
        let mut modules = self.modules.borrow_mut();
        let module = match modules.entry(name.file) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let source = name.source()?;
                place.insert(Module::compile(self.gpu, &source.name, &source.text)?)
            }
        };
        Ok(module.function(name.kernel)?)
    }
}

/// cuBLAS is column-major, and a row-major matrix is its own transpose to it.
/// So `out = a b` is asked for as `outᵀ = bᵀ aᵀ`.
fn as_gemm(product: &Product, tf32: bool) -> Gemm {
    let matrix = |operand: &Operand, columns: usize| {
        let [down, across] = operand.strides;
        let transposed = across != 1 || down < columns;
        let leading = if transposed { across } else { down };
        Matrix { address: operand.address, leading, transposed, batch_stride: operand.batch_stride }
    };
    let Product { rows, columns, depth, .. } = *product;
    let (a, b) = (matrix(&product.a, depth), matrix(&product.b, columns));
    Gemm {
        beta: if product.accumulate { 1.0 } else { 0.0 },
        batches: product.batches,
        precision: if tf32 { Precision::Tf32 } else { Precision::F32 },
        ..Gemm::new([columns, rows, depth], b, a, matrix(&product.out, columns))
    }
}

impl Launcher for Card {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        let buffer = Buffer::new(self.gpu, bytes)?;
        let address = buffer.address();
        self.buffers.borrow_mut().insert(address, buffer);
        Ok(address)
    }

    fn free(&self, address: u64) {
        self.buffers.borrow_mut().remove(&address);
    }

    fn upload(&self, to: u64, bytes: &[u8]) -> Result<()> {
        if self.recording.get() {
            self.uploads.upload(to, bytes)?;
            return Ok(self.uploads.synchronize()?);
        }
        Ok(self.stream().upload(to, bytes)?)
    }

    fn download(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        self.join()?;
        self.stream().download(from, bytes)?;
        Ok(self.stream().synchronize()?)
    }

    fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        Ok(self.stream().copy(to, from, bytes)?)
    }

    fn launch(&self, name: KernelName, shape: LaunchShape, args: &[Arg]) -> Result<()> {
        let mut functions = self.functions.borrow_mut();
        let function = match functions.entry(name) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.load(name)?),
        };
        Ok(self.stream().launch(function, shape, args)?)
    }

    fn product(&self, product: &Product, tf32: bool) -> Result<()> {
        Ok(self.stream().blas()?.gemm(&as_gemm(product, tf32))?)
    }

    fn product_with_bias(
        &self,
        product: &Product,
        tf32: bool,
        bias: u64,
        relu: bool,
    ) -> Result<bool> {
        Ok(self.stream().blas()?.gemm_bias(&as_gemm(product, tf32), bias, relu)?.is_some())
    }

    fn synchronize(&self) -> Result<()> {
        self.join()?;
        Ok(self.stream().synchronize()?)
    }

    fn enter_branch(&self, branch: usize) -> Result<()> {
        let Branch { stream, is_open } = &self.branches[branch % BRANCHES];
        self.main.record(&self.marker)?;
        stream.wait(&self.marker)?;
        is_open.set(true);
        self.branch.set(Some(branch % BRANCHES));
        Ok(())
    }

    fn leave_branch(&self) {
        self.branch.set(None);
    }

    fn join(&self) -> Result<()> {
        if self.branch.get().is_none() {
            for branch in self.branches.iter().filter(|branch| branch.is_open.take()) {
                branch.stream.record(&self.marker)?;
                self.main.wait(&self.marker)?;
            }
        }
        Ok(())
    }

    fn begin_recording(&self) -> Result<()> {
        // With the card idle, an upload made while recording cannot overtake earlier work.
        self.synchronize()?;
        self.main.begin_capture()?;
        self.recording.set(true);
        Ok(())
    }

    fn end_recording(&self) -> Result<Box<dyn Fn() -> Result<()>>> {
        self.recording.set(false);
        let (graph, stream) = (self.main.end_capture()?, self.main.clone());
        Ok(Box::new(move || Ok(graph.launch(&stream)?)))
    }
}
