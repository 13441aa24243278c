//! Memory on the card, and host memory that the card can copy from directly.

use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUresult};

use super::error::Status;
use super::{Error, Gpu, Result};

/// Device memory, freed when dropped. It starts out holding anything.
#[derive(Debug)]
pub struct Buffer {
    gpu: &'static Gpu,
    address: u64,
}

impl Buffer {
    pub fn new(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        gpu.bind()?;
        let mut address = 0;
        // SAFETY: the pointer is to a live number. The driver refuses a size of zero.
        match unsafe { sys::cuMemAlloc_v2(&mut address, bytes.max(1)) } {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                Err(Error::OutOfMemory { bytes, free: gpu.free_bytes()? })
            }
            code => code.or_fail("allocate memory").map(|()| Self { gpu, address }),
        }
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: we own the allocation, and the driver waits for work that uses it.
            unsafe { sys::cuMemFree_v2(self.address) };
        }
    }
}

/// Host memory that is never paged out, so that copies run at the bus's speed and in the
/// background. It dereferences to its bytes, which start as zeros.
#[derive(Debug)]
pub struct PinnedBuffer {
    gpu: &'static Gpu,
    start: *mut u8,
    bytes: usize,
}

// SAFETY: the buffer owns its memory, as a `Vec` does.
unsafe impl Send for PinnedBuffer {}

impl PinnedBuffer {
    pub fn new(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        gpu.bind()?;
        let mut start = null_mut();
        // SAFETY: on success the driver gives us `bytes` writable bytes.
        unsafe {
            sys::cuMemHostAlloc(&mut start, bytes.max(1), 0).or_fail("pin host memory")?;
            start.cast::<u8>().write_bytes(0, bytes);
        }
        Ok(Self { gpu, start: start.cast(), bytes })
    }
}

impl std::ops::Deref for PinnedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: we own these bytes, and they are initialised.
        unsafe { std::slice::from_raw_parts(self.start, self.bytes) }
    }
}

impl std::ops::DerefMut for PinnedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.bytes) }
    }
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: we own the allocation, and the driver waits for copies that use it.
            unsafe { sys::cuMemFreeHost(self.start.cast()) };
        }
    }
}
