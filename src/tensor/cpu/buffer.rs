//! Host memory, reused: a training step asks for the same sizes every time, and fresh pages cost
//! more than the arithmetic done in them.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use crate::system::memory;

/// The pool is emptied when it would hold more than this.
const POOL_BYTES: usize = 256 << 20;

/// One cache line. Vector loads that straddle two are slower.
#[repr(C, align(64))]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Line(pub [f32; 16]);

#[derive(Default)]
struct Pool {
    by_length: FxHashMap<usize, Vec<Vec<Line>>>,
    bytes: usize,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

#[derive(Default)]
pub struct HostBuffer {
    lines: Vec<Line>,
    len: usize,
}

impl HostBuffer {
    /// Room for `len` values, which start as whatever an earlier buffer left there.
    pub fn new(len: usize) -> Result<Self> {
        let count = len.div_ceil(16);
        let reused = POOL.with_borrow_mut(|pool| {
            let lines = pool.by_length.get_mut(&count)?.pop()?;
            pool.bytes -= size_of_val(&lines[..]);
            Some(lines)
        });
        let mut buffer = Self { lines: reused.map_or_else(|| allocate(count), Ok)?, len };
        if cfg!(test) {
            // An operation that forgets to write an element then fails its test.
            buffer.fill(f32::NAN);
        }
        Ok(buffer)
    }
}

fn allocate(count: usize) -> Result<Vec<Line>> {
    let bytes = count.saturating_mul(size_of::<Line>());
    let mut lines = Vec::new();
    ensure!(
        memory::is_available(bytes) && lines.try_reserve_exact(count).is_ok(),
        "out of memory: there is no room for a tensor of {} MB",
        bytes >> 20
    );
    lines.resize(count, Line([0.0; 16]));
    Ok(lines)
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        let lines = std::mem::take(&mut self.lines);
        let bytes = size_of_val(&lines[..]);
        if bytes == 0 || bytes > POOL_BYTES / 2 {
            return;
        }
        // While the thread is ending there is no pool, and the memory is simply freed.
        let _ = POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            if pool.bytes + bytes > POOL_BYTES {
                *pool = Pool::default();
            }
            pool.bytes += bytes;
            pool.by_length.entry(lines.len()).or_default().push(lines);
        });
    }
}

impl Deref for HostBuffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl DerefMut for HostBuffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}
