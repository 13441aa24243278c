//! cuBLASLt: a product that adds a bias and applies ReLU before it stores its result.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::ptr::{from_ref, null_mut};
use std::rc::Rc;

use cudarc::cublaslt::sys::{
    self, cublasComputeType_t as Compute, cublasLtEpilogue_t as Epilogue,
    cublasLtMatmulDescAttributes_t as Setting, cublasLtMatmulPreferenceAttributes_t as Wish,
    cudaDataType_t::{CUDA_R_16BF, CUDA_R_32F},
};
use cudarc::driver::sys::CUstream;
use rustc_hash::FxHashMap;

use super::blas::WORKSPACE_BYTES;
use super::error::Status;
use super::functions::CublasLt;
use super::{Gemm, Matrix, Precision, Result};

const PLAN: &str = "plan a product";

pub struct Fused {
    lt: &'static CublasLt,
    handle: sys::cublasLtHandle_t,
    stream: CUstream,
    /// Choosing an algorithm costs more than a small product does. `None`: there is none.
    plans: RefCell<FxHashMap<Key, Option<Rc<Plan>>>>,
}

/// All that the choice of algorithm depends on. In place of its address, a matrix has its alignment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    sizes: [usize; 3],
    matrices: [Matrix; 3],
    precision: Precision,
    relu: bool,
}

struct Plan {
    lt: &'static CublasLt,
    product: sys::cublasLtMatmulDesc_t,
    layouts: [sys::cublasLtMatrixLayout_t; 3],
    wishes: sys::cublasLtMatmulPreference_t,
    algorithm: sys::cublasLtMatmulAlgo_t,
}

impl Fused {
    pub fn new(stream: CUstream) -> Result<Self> {
        let lt = CublasLt::load()?;
        let mut handle = null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { (lt.create)(&mut handle) }.or_fail("start")?;
        Ok(Self { lt, handle, stream, plans: RefCell::default() })
    }

    pub fn can_do(&self, gemm: &Gemm, bias: u64, relu: bool) -> Result<bool> {
        Ok(self.plan(gemm, bias, relu)?.is_some())
    }

    fn plan(&self, gemm: &Gemm, bias: u64, relu: bool) -> Result<Option<Rc<Plan>>> {
        if gemm.batches != 1 {
            return Ok(None);
        }
        let Gemm { a, b, c, precision, .. } = *gemm;
        let matrices = [a, b, Matrix { address: c.address | bias, ..c }]
            .map(|matrix| Matrix { address: alignment(matrix.address), ..matrix });
        let key = Key { sizes: [gemm.m, gemm.n, gemm.k], matrices, precision, relu };
        Ok(match self.plans.borrow_mut().entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Plan::new(self, &key, bias)?.map(Rc::new)).clone(),
        })
    }

    #[rustfmt::skip] // One matrix a line.
    pub fn gemm(&self, gemm: &Gemm, bias: u64, relu: bool, workspace: u64) -> Result<Option<()>> {
        let Some(plan) = self.plan(gemm, bias, relu)? else { return Ok(None) };
        let Gemm { a, b, c, .. } = *gemm;
        plan.set(Setting::CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias)?;
        let [a_layout, b_layout, c_layout] = plan.layouts;
        // SAFETY: the plan's handles are alive, and alpha and beta are read during the call.
        let status = unsafe {
            (self.lt.multiply)(
                self.handle, plan.product, from_ref(&gemm.alpha).cast(),
                a.pointer(), a_layout,
                b.pointer(), b_layout, from_ref(&gemm.beta).cast(),
                c.pointer(), c_layout,
                c.pointer(), c_layout,
                &plan.algorithm, workspace as *mut c_void, WORKSPACE_BYTES, self.stream.cast(),
            )
        };
        status.or_fail("multiply matrices").map(Some)
    }
}

impl Drop for Fused {
    fn drop(&mut self) {
        // SAFETY: we own the handle.
        unsafe { (self.lt.destroy)(self.handle) };
    }
}

/// The largest power of two, up to 256, that divides an address.
fn alignment(address: u64) -> u64 {
    1 << address.trailing_zeros().min(8)
}

impl Plan {
    fn new(&Fused { lt, handle, .. }: &Fused, key: &Key, bias: u64) -> Result<Option<Self>> {
        let mut plan = Self::describe(lt, key)?;
        let [a, b, c] = key.matrices;
        let epilogue = match key.relu {
            true => Epilogue::CUBLASLT_EPILOGUE_RELU_BIAS,
            false => Epilogue::CUBLASLT_EPILOGUE_BIAS,
        };
        plan.set(Setting::CUBLASLT_MATMUL_DESC_TRANSA, a.operation())?;
        plan.set(Setting::CUBLASLT_MATMUL_DESC_TRANSB, b.operation())?;
        plan.set(Setting::CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue)?;
        plan.set(Setting::CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias)?;
        plan.wish(Wish::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, WORKSPACE_BYTES as u64)?;
        plan.wish(Wish::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, a.address as u32)?;
        plan.wish(Wish::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, b.address as u32)?;
        plan.wish(Wish::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c.address as u32)?;
        plan.wish(Wish::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, c.address as u32)?;

        let (Self { product, layouts: [a, b, c], wishes, .. }, mut found) = (&plan, 0);
        // SAFETY: the handles are alive; the result is plain numbers, for which zeros are valid.
        let (status, best) = unsafe {
            let mut best: sys::cublasLtMatmulHeuristicResult_t = std::mem::zeroed();
            let choose = lt.choose_algorithm;
            (choose(handle, *product, *a, *b, *c, *c, *wishes, 1, &mut best, &mut found), best)
        };
        plan.algorithm = best.algo;
        Ok((status.result().is_ok() && found > 0).then_some(plan))
    }

    fn describe(lt: &'static CublasLt, key: &Key) -> Result<Self> {
        let [m, n, k] = key.sizes.map(|size| size as u64);
        let compute = match key.precision {
            Precision::Tf32 => Compute::CUBLAS_COMPUTE_32F_FAST_TF32,
            Precision::F32 => Compute::CUBLAS_COMPUTE_32F,
        };
        // SAFETY: an algorithm is plain numbers, for which zeros are valid, and each call gets a
        // pointer to one of the plan's fields.
        unsafe {
            let (product, layouts, wishes) = (null_mut(), [null_mut(); 3], null_mut());
            let mut plan = Self { lt, product, layouts, wishes, algorithm: std::mem::zeroed() };
            (lt.create_product)(&mut plan.product, compute, CUDA_R_32F).or_fail(PLAN)?;
            (lt.create_wishes)(&mut plan.wishes).or_fail(PLAN)?;
            let shapes = key.matrices.iter().zip([(m, k), (k, n), (m, n)]);
            for (layout, (matrix, shape)) in plan.layouts.iter_mut().zip(shapes) {
                let (rows, columns) = if matrix.transposed { (shape.1, shape.0) } else { shape };
                let leading = matrix.leading as i64;
                let data_type = if matrix.is_bf16 { CUDA_R_16BF } else { CUDA_R_32F };
                (lt.create_layout)(layout, data_type, rows, columns, leading).or_fail(PLAN)?;
            }
            Ok(plan)
        }
    }

    fn set<T>(&self, setting: Setting, value: T) -> Result<()> {
        let value = from_ref(&value).cast();
        // SAFETY: the value is as long as we say, and is copied.
        unsafe { (self.lt.set)(self.product, setting, value, size_of::<T>()) }.or_fail(PLAN)
    }

    fn wish<T>(&self, wish: Wish, value: T) -> Result<()> {
        let value = from_ref(&value).cast();
        // SAFETY: the value is as long as we say, and is copied.
        unsafe { (self.lt.wish)(self.wishes, wish, value, size_of::<T>()) }.or_fail(PLAN)
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: we own these, and destroying a null handle does nothing.
        unsafe {
            (self.lt.destroy_product)(self.product);
            (self.lt.destroy_wishes)(self.wishes);
            for layout in self.layouts {
                (self.lt.destroy_layout)(layout);
            }
        }
    }
}
