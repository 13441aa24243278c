//! The memory behind tensors. It moves to whichever device asks for it.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;

use super::Device;
use super::cpu::HostBuffer;
use super::gpu::{Accelerator, Block};

pub struct Storage {
    len: usize,
    memory: RefCell<Memory>,
    /// Counts changes made in place, so that autograd can tell when a saved value is stale.
    version: Cell<u64>,
    /// Whether the values are a comparison's, and so mean true and false.
    pub is_mask: Cell<bool>,
}

enum Memory {
    Host(HostBuffer),
    Device(Rc<Accelerator>, Rc<Block>),
}

impl Storage {
    /// Room for `len` values on the current device. They start as whatever was there.
    pub fn new(len: usize) -> Result<Rc<Self>> {
        let memory = match Device::current() {
            Device::Cpu => Memory::Host(HostBuffer::new(len)?),
            Device::Cuda(gpu) => Memory::Device(gpu.clone(), gpu.allocate(len * 4)?),
        };
        let (version, is_mask) = Default::default();
        Ok(Rc::new(Self { len, memory: RefCell::new(memory), version, is_mask }))
    }

    pub fn device(&self) -> Device {
        match &*self.memory.borrow() {
            Memory::Host(_) => Device::Cpu,
            Memory::Device(gpu, _) => Device::Cuda(gpu.clone()),
        }
    }

    pub fn version(&self) -> u64 {
        self.version.get()
    }

    pub fn mark_changed(&self) {
        self.version.set(self.version.get() + 1);
        self.is_mask.set(false);
    }

    /// A copy of some of the values, from wherever they are.
    pub fn read(&self, span: Range<usize>) -> Result<Vec<f32>> {
        match &*self.memory.borrow() {
            Memory::Host(buffer) => Ok(buffer[span].to_vec()),
            Memory::Device(gpu, block) => {
                let mut values = vec![0.0; span.len()];
                gpu.download(block, span.start * 4, bytemuck::cast_slice_mut(&mut values))?;
                Ok(values)
            }
        }
    }

    /// Replaces all of the values, wherever they are.
    pub fn write(&self, values: &[f32]) -> Result<()> {
        match &mut *self.memory.borrow_mut() {
            Memory::Host(buffer) => buffer.copy_from_slice(values),
            Memory::Device(gpu, block) => gpu.upload(block, bytemuck::cast_slice(values))?,
        }
        Ok(())
    }

    pub fn host(&self) -> Result<Ref<'_, [f32]>> {
        self.move_to_host()?;
        Ok(Ref::map(self.memory.borrow(), |memory| match memory {
            Memory::Host(buffer) => &buffer[..],
            Memory::Device(..) => unreachable!("just moved to the host"),
        }))
    }

    pub fn host_mut(&self) -> Result<RefMut<'_, [f32]>> {
        self.move_to_host()?;
        Ok(RefMut::map(self.memory.borrow_mut(), |memory| match memory {
            Memory::Host(buffer) => &mut buffer[..],
            Memory::Device(..) => unreachable!("just moved to the host"),
        }))
    }

    /// The values' block on `gpu`.
    pub fn block(&self, gpu: &Rc<Accelerator>) -> Result<Rc<Block>> {
        if let Memory::Device(owner, block) = &*self.memory.borrow()
            && Rc::ptr_eq(owner, gpu)
        {
            return Ok(block.clone());
        }
        let block = gpu.adopt(bytemuck::cast_slice(&self.host()?))?;
        self.memory.replace(Memory::Device(gpu.clone(), block.clone()));
        Ok(block)
    }

    fn move_to_host(&self) -> Result<()> {
        let buffer = match &*self.memory.borrow() {
            Memory::Host(_) => return Ok(()),
            Memory::Device(gpu, block) => {
                let mut buffer = HostBuffer::new(self.len)?;
                gpu.download(block, 0, bytemuck::cast_slice_mut(&mut buffer))?;
                buffer
            }
        };
        self.memory.replace(Memory::Host(buffer));
        Ok(())
    }
}
