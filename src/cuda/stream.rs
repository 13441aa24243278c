//! Queues of work on the card, and events that mark places in them.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUresult};

use super::error::Status;
use super::{Arg, Blas, Error, Function, Gpu, LaunchShape, PinnedBuffer, Result};

/// A queue. Its calls return at once and their work runs in order, unless they say otherwise.
pub struct Stream {
    pub(super) gpu: &'static Gpu,
    handle: sys::CUstream,
    blas: OnceCell<Blas>,
}

// SAFETY: the driver and cuBLAS let a stream and its handles move between threads.
unsafe impl Send for Stream {}

impl Stream {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        gpu.bind()?;
        let mut handle = null_mut();
        let independent = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is to a live handle.
        unsafe { sys::cuStreamCreate(&mut handle, independent) }.or_fail("create a stream")?;
        Ok(Self { gpu, handle, blas: OnceCell::new() })
    }

    /// The handle, once this thread may use it.
    pub(super) fn bound(&self) -> Result<sys::CUstream> {
        self.gpu.bind().map(|()| self.handle)
    }

    /// cuBLAS, working on this stream. The first call loads it.
    pub fn blas(&self) -> Result<&Blas> {
        if let Some(blas) = self.blas.get() {
            return Ok(blas);
        }
        let blas = Blas::new(self.gpu, self.bound()?)?;
        Ok(self.blas.get_or_init(|| blas))
    }

    /// `args` must match the kernel's parameters in number and size.
    pub fn launch(&self, function: &Function, shape: LaunchShape, args: &[Arg]) -> Result<()> {
        let stream = self.bound()?;
        function.allow_shared(shape.shared_bytes)?;
        let mut values = pointers_to(args);
        let LaunchShape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes: shared } = shape;
        let (kernel, values) = (function.handle, values.as_mut_ptr());
        // SAFETY: the driver only reads the arguments, and has copied them when it returns.
        let code = unsafe {
            sys::cuLaunchKernel(kernel, gx, gy, gz, bx, by, bz, shared, stream, values, null_mut())
        };
        match code {
            CUresult::CUDA_SUCCESS => Ok(()),
            code => Err(Error::Driver { action: format!("launch `{}`", function.name), code }),
        }
    }

    /// Copies to the card. Ordinary memory has been read by the time this returns. Part of a
    /// [`PinnedBuffer`] is read later, when the stream gets there.
    pub fn upload(&self, to: u64, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        // SAFETY: the slice is readable, and freeing pinned memory waits for its copies.
        unsafe { sys::cuMemcpyHtoDAsync_v2(to, bytes.as_ptr().cast(), bytes.len(), self.bound()?) }
            .or_fail("copy from the host")
    }

    /// Copies from the card, and waits for the bytes.
    pub fn download(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        self.start_download(from, bytes)?;
        self.synchronize()
    }

    /// Copies from the card into part of a pinned buffer. Wait for the stream before reading it.
    pub fn download_pinned(
        &self,
        from: u64,
        to: &mut PinnedBuffer,
        part: std::ops::Range<usize>,
    ) -> Result<()> {
        self.start_download(from, &mut to[part])
    }

    fn start_download(&self, from: u64, to: &mut [u8]) -> Result<()> {
        if to.is_empty() {
            return Ok(());
        }
        // SAFETY: the slice is writable, and both callers keep it allocated until the copy ends.
        unsafe { sys::cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from, to.len(), self.bound()?) }
            .or_fail("copy to the host")
    }

    pub fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: only device memory is touched.
        unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.bound()?) }.or_fail("copy memory")
    }

    pub fn memset(&self, to: u64, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: only device memory is touched.
        unsafe { sys::cuMemsetD8Async(to, value, bytes, self.bound()?) }.or_fail("fill memory")
    }

    /// Waits for everything in the queue. A kernel's fault shows here.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamSynchronize(self.bound()?) }.or_fail("finish its work")
    }

    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { sys::cuEventRecord(event.handle, self.bound()?) }.or_fail("record an event")
    }
}

/// A kernel's arguments, as the driver takes them.
pub(super) fn pointers_to(args: &[Arg]) -> Vec<*mut c_void> {
    args.iter().map(|arg| arg.bytes().as_ptr().cast_mut().cast()).collect()
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            drop(self.blas.take());
            // SAFETY: we own the stream, and the driver lets its queued work finish.
            unsafe { sys::cuStreamDestroy_v2(self.handle) };
        }
    }
}

/// A mark in a stream, which the card stamps with the time when it gets there.
pub struct Event {
    gpu: &'static Gpu,
    handle: sys::CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}

impl Event {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        gpu.bind()?;
        let mut handle = null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { sys::cuEventCreate(&mut handle, 0) }.or_fail("create an event")?;
        Ok(Self { gpu, handle })
    }

    pub fn synchronize(&self) -> Result<()> {
        self.gpu.bind()?;
        // SAFETY: the event is alive.
        unsafe { sys::cuEventSynchronize(self.handle) }.or_fail("finish its work")
    }

    /// Waits for this event, and gives the time on the card since `start`.
    pub fn seconds_since(&self, start: &Self) -> Result<f64> {
        type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;
        self.synchronize()?;
        let mut milliseconds = 0.0;
        // SAFETY: both versions of the function have this signature. cudarc offers only the
        // second, which drivers before CUDA 12.8 lack.
        unsafe {
            match sys::culib().get::<Elapsed>(b"cuEventElapsedTime") {
                Ok(elapsed) => elapsed(&mut milliseconds, start.handle, self.handle),
                Err(_) => sys::cuEventElapsedTime_v2(&mut milliseconds, start.handle, self.handle),
            }
        }
        .or_fail("compare two events")?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: we own the event.
            unsafe { sys::cuEventDestroy_v2(self.handle) };
        }
    }
}
