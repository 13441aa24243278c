//! cuBLAS: matrix products and sums. Like Fortran, it stores a matrix column by column.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::c_void;
use std::ptr::{from_ref, null_mut};

use cudarc::cublas::sys::{self, cublasComputeType_t, cublasOperation_t, cudaDataType_t};
use cudarc::driver::sys::CUstream;

use super::blas_lt::Fused;
use super::error::Status;
use super::functions::Cublas;
use super::{Buffer, Error, Gpu, Result};

/// NVIDIA's advice for Hopper, and ample for other cards.
pub(super) const WORKSPACE_BYTES: usize = 32 << 20;

/// A column-major matrix in device memory, or a batch of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub address: u64,
    /// Elements from the start of one stored column to the start of the next.
    pub leading: usize,
    /// Whether to use the transpose of what is stored. Not for results.
    pub transposed: bool,
    /// Elements from one matrix of a batch to the next; 0 uses the same one throughout.
    pub batch_stride: usize,
    /// Whether it holds bf16, and not f32. Only products take those.
    pub is_bf16: bool,
}

impl Matrix {
    pub fn new(address: u64, leading: usize) -> Self {
        Self { address, leading, transposed: false, batch_stride: 0, is_bf16: false }
    }

    pub(super) fn operation(&self) -> cublasOperation_t {
        if self.transposed {
            cublasOperation_t::CUBLAS_OP_T
        } else {
            cublasOperation_t::CUBLAS_OP_N
        }
    }

    fn data_type(&self) -> cudaDataType_t {
        if self.is_bf16 { cudaDataType_t::CUDA_R_16BF } else { cudaDataType_t::CUDA_R_32F }
    }

    pub(super) fn pointer<T>(&self) -> *mut T {
        self.address as *mut T
    }
}

/// How factors of f32 are multiplied. Sums are always f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    F32,
    /// f32 in memory, rounded to 10 bits of mantissa for the tensor cores.
    Tf32,
}

/// `c = alpha * a * b + beta * c`, where `a` is `m` by `k` and `b` is `k` by `n`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gemm {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
    pub alpha: f32,
    pub beta: f32,
    pub batches: usize,
    pub precision: Precision,
}

impl Gemm {
    /// One plain f32 product, `c = a * b`.
    pub fn new([m, n, k]: [usize; 3], a: Matrix, b: Matrix, c: Matrix) -> Self {
        Self { m, n, k, a, b, c, alpha: 1.0, beta: 0.0, batches: 1, precision: Precision::F32 }
    }
}

/// One stream's cuBLAS. It has workspaces of its own, so a captured graph allocates nothing.
pub struct Blas {
    gpu: &'static Gpu,
    cublas: &'static Cublas,
    handle: sys::cublasHandle_t,
    stream: CUstream,
    workspaces: RefCell<Vec<Buffer>>,
    /// The address of the one in use.
    workspace: Cell<u64>,
    fused: OnceCell<Option<Fused>>,
}

impl Blas {
    pub(super) fn new(gpu: &'static Gpu, stream: CUstream) -> Result<Self> {
        let cublas = Cublas::load()?;
        let (mut handle, (workspaces, workspace, fused)) = (null_mut(), Default::default());
        // SAFETY: the pointer is to a live handle.
        unsafe { (cublas.create)(&mut handle) }.or_fail("start")?;
        let blas = Self { gpu, cublas, handle, stream, workspaces, workspace, fused };
        // SAFETY: both are alive. This comes first, since it forgets the workspace.
        unsafe { (cublas.set_stream)(handle, stream.cast()) }.or_fail("join a stream")?;
        blas.use_workspace(0).map(|()| blas)
    }

    /// Products that a graph may run at the same time must be given different numbers.
    pub fn in_workspace<T>(&self, number: usize, work: impl FnOnce() -> T) -> Result<T> {
        self.use_workspace(number)?;
        let result = work();
        self.use_workspace(0).map(|()| result)
    }

    fn use_workspace(&self, number: usize) -> Result<()> {
        let mut all = self.workspaces.borrow_mut();
        while all.len() <= number {
            all.push(Buffer::new(self.gpu, WORKSPACE_BYTES)?);
        }
        self.workspace.set(all[number].address());
        let workspace = self.workspace.get() as *mut c_void;
        // SAFETY: the workspace lives as long as the handle.
        unsafe { (self.cublas.set_workspace)(self.handle, workspace, WORKSPACE_BYTES) }
            .or_fail("take its workspace")
    }

    #[rustfmt::skip] // One matrix a line.
    pub fn gemm(&self, gemm: &Gemm) -> Result<()> {
        self.gpu.bind()?;
        let Gemm { a, b, c, .. } = gemm;
        let (m, n, k) = (int(gemm.m)?, int(gemm.n)?, int(gemm.k)?);
        let (alpha, beta) = (from_ref(&gemm.alpha).cast(), from_ref(&gemm.beta).cast());
        let compute = match gemm.precision {
            Precision::Tf32 => cublasComputeType_t::CUBLAS_COMPUTE_32F_FAST_TF32,
            Precision::F32 => cublasComputeType_t::CUBLAS_COMPUTE_32F,
        };
        let algorithm = sys::cublasGemmAlgo_t::CUBLAS_GEMM_DFALT;
        // SAFETY: alpha and beta are read before the call returns; the rest is device memory.
        let status = unsafe {
            if gemm.batches == 1 {
                (self.cublas.gemm)(
                    self.handle, a.operation(), b.operation(), m, n, k, alpha,
                    a.pointer(), a.data_type(), int(a.leading)?,
                    b.pointer(), b.data_type(), int(b.leading)?, beta,
                    c.pointer(), c.data_type(), int(c.leading)?,
                    compute, algorithm,
                )
            } else {
                (self.cublas.gemm_batched)(
                    self.handle, a.operation(), b.operation(), m, n, k, alpha,
                    a.pointer(), a.data_type(), int(a.leading)?, a.batch_stride as i64,
                    b.pointer(), b.data_type(), int(b.leading)?, b.batch_stride as i64, beta,
                    c.pointer(), c.data_type(), int(c.leading)?, c.batch_stride as i64,
                    int(gemm.batches)?, compute, algorithm,
                )
            }
        };
        status.or_fail("multiply matrices")
    }

    /// A product that also adds `bias` (`m` values of the type of `c`) to each column and, if asked,
    /// applies ReLU. Gives `None`, having done nothing, where cuBLASLt is absent or cannot.
    pub fn gemm_bias(&self, gemm: &Gemm, bias: u64, relu: bool) -> Result<Option<()>> {
        self.gpu.bind()?;
        self.fused().map_or(Ok(None), |fused| fused.gemm(gemm, bias, relu, self.workspace.get()))
    }

    /// Whether [`Self::gemm_bias`] would do this product.
    pub fn can_add_bias(&self, gemm: &Gemm, bias: u64, relu: bool) -> Result<bool> {
        self.gpu.bind()?;
        self.fused().map_or(Ok(false), |fused| fused.can_do(gemm, bias, relu))
    }

    fn fused(&self) -> Option<&Fused> {
        self.fused.get_or_init(|| Fused::new(self.stream).ok()).as_ref()
    }

    /// `c = alpha * a + beta * b`, all `m` by `n`. With a transposed `a` and no `b`, a transpose.
    #[rustfmt::skip] // One matrix a line.
    pub fn geam(
        &self,
        [m, n]: [usize; 2],
        (alpha, a): (f32, Matrix),
        (beta, b): (f32, Matrix),
        c: Matrix,
    ) -> Result<()> {
        self.gpu.bind()?;
        // SAFETY: alpha and beta are read before the call returns; the rest is device memory.
        let status = unsafe {
            (self.cublas.geam)(
                self.handle, a.operation(), b.operation(), int(m)?, int(n)?,
                &alpha, a.pointer(), int(a.leading)?,
                &beta, b.pointer(), int(b.leading)?,
                c.pointer(), int(c.leading)?,
            )
        };
        status.or_fail("add matrices")
    }
}

impl Drop for Blas {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and our stream has bound the thread.
        unsafe { (self.cublas.destroy)(self.handle) };
    }
}

fn int(size: usize) -> Result<i32> {
    i32::try_from(size).map_err(|_| Error::Blas {
        action: "take this matrix",
        status: format!("a side of {size} does not fit an int"),
    })
}
