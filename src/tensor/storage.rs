//! The memory behind tensors. It moves to whichever device asks for it.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ops::Range;
use std::rc::{Rc, Weak};

use anyhow::Result;
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::Device;
use super::cpu::HostBuffer;
use super::fusion::{self, Recipe};
use super::gpu::{Accelerator, Block};
use super::unset::Gaps;

/// Lengths and positions here count bytes.
pub struct Storage {
    len: usize,
    memory: RefCell<Memory>,
    /// Counts changes made in place, so that autograd can tell when a saved value is stale.
    version: Cell<u64>,
    pub unset: RefCell<Gaps>,
    pub marks: Cell<u64>,
    /// Storages whose recipes read this one, or once did.
    pub readers: RefCell<Vec<Weak<Self>>>,
    /// How many of its holders are [`fusion::Spares`].
    pub spares: Cell<usize>,
    /// Its values as bf16, for as long as something holds those.
    pub narrowed: RefCell<Weak<Self>>,
}

enum Memory {
    Host(HostBuffer),
    Device(Rc<Accelerator>, Rc<Block>),
    Pending(Rc<Recipe>),
}

impl Storage {
    /// Room for `len` bytes on the current device. They start as whatever was there.
    pub fn new(len: usize) -> Result<Rc<Self>> {
        let memory = match Device::current() {
            Device::Cpu => Memory::Host(HostBuffer::new(len.div_ceil(4))?),
            Device::Cuda(gpu) => Memory::Device(gpu.clone(), gpu.allocate(len)?),
        };
        Ok(Self::holding(len, memory))
    }

    /// No bytes at all, for a tensor of which only the shape and the place in a graph matter.
    pub fn hollow() -> Rc<Self> {
        Self::holding(0, Memory::Host(HostBuffer::default()))
    }

    /// Bytes that are worked out when they are first asked for.
    pub fn pending(len: usize, recipe: Rc<Recipe>) -> Rc<Self> {
        Self::holding(len, Memory::Pending(recipe))
    }

    fn holding(len: usize, memory: Memory) -> Rc<Self> {
        let (version, unset, marks, readers, spares, narrowed) = Default::default();
        let memory = RefCell::new(memory);
        Rc::new(Self { len, memory, version, unset, marks, readers, spares, narrowed })
    }

    pub fn recipe(&self) -> Option<Rc<Recipe>> {
        match self.memory.try_borrow().as_deref() {
            Ok(Memory::Pending(recipe)) => Some(recipe.clone()),
            _ => None,
        }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.memory.try_borrow().as_deref(), Ok(Memory::Pending(_)))
    }

    pub fn set_recipe(&self, recipe: Recipe) {
        self.memory.replace(Memory::Pending(Rc::new(recipe)));
    }

    /// Takes, in place of its recipe, the memory that the result was computed into.
    pub fn take_over(&self, result: &Self) {
        self.memory.swap(&result.memory);
    }

    /// A copy of all the bytes, on the device where they are.
    pub fn snapshot(self: &Rc<Self>) -> Result<Rc<Self>> {
        let device = self.device();
        let copy = device.scope(|| Self::new(self.len))?;
        match device {
            Device::Cpu => copy.write(&self.host()?)?,
            Device::Cuda(gpu) => gpu.copy(&*copy.block(&gpu)?, &*self.block(&gpu)?, self.len)?,
        }
        Ok(copy)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn device(&self) -> Device {
        match &*self.memory.borrow() {
            Memory::Host(_) => Device::Cpu,
            Memory::Device(gpu, _) => Device::Cuda(gpu.clone()),
            Memory::Pending(recipe) => recipe.device.clone(),
        }
    }

    pub fn version(&self) -> u64 {
        self.version.get()
    }

    pub fn mark_changed(&self) {
        self.version.set(self.version.get() + 1);
    }

    /// A copy of some of the bytes, from wherever they are, as values of their type.
    pub fn read<T: Pod>(self: &Rc<Self>, span: Range<usize>) -> Result<Vec<T>> {
        fusion::compute(self)?;
        if let Memory::Device(gpu, block) = &*self.memory.borrow() {
            let mut values = vec![T::zeroed(); span.len() / size_of::<T>()];
            gpu.download(block, span.start, cast_slice_mut(&mut values))?;
            return Ok(values);
        }
        Ok(cast_slice::<u8, T>(&self.host()?[span]).to_vec())
    }

    /// To be called before anything writes to bytes that are in use.
    pub fn prepare_to_change(self: &Rc<Self>) -> Result<()> {
        fusion::prepare_to_change(self)?;
        match &*self.memory.borrow() {
            Memory::Device(gpu, block) => gpu.check_before_changing(block),
            _ => Ok(()),
        }
    }

    /// Replaces all of the bytes, wherever they are.
    pub fn write(self: &Rc<Self>, bytes: &[u8]) -> Result<()> {
        self.prepare_to_change()?;
        if let Memory::Device(gpu, block) = &*self.memory.borrow() {
            return gpu.upload(block, bytes);
        }
        self.host_mut()?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn host(self: &Rc<Self>) -> Result<Ref<'_, [u8]>> {
        self.move_to_host()?;
        Ok(Ref::map(self.memory.borrow(), |memory| match memory {
            Memory::Host(buffer) => &cast_slice(buffer)[..self.len],
            _ => unreachable!("just moved to the host"),
        }))
    }

    pub fn host_mut(self: &Rc<Self>) -> Result<RefMut<'_, [u8]>> {
        fusion::prepare_to_change(self)?;
        self.move_to_host()?;
        Ok(RefMut::map(self.memory.borrow_mut(), |memory| match memory {
            Memory::Host(buffer) => &mut cast_slice_mut(buffer)[..self.len],
            _ => unreachable!("just moved to the host"),
        }))
    }

    /// The bytes' block on `gpu`. See [`Self::prepare_to_change`] before writing to it.
    pub fn block(self: &Rc<Self>, gpu: &Rc<Accelerator>) -> Result<Rc<Block>> {
        fusion::compute(self)?;
        if let Memory::Device(owner, block) = &*self.memory.borrow()
            && Rc::ptr_eq(owner, gpu)
        {
            return Ok(block.clone());
        }
        let block = gpu.adopt(&self.host()?)?;
        // A CPU loop may be reading these bytes, and have asked for a result that needs them too.
        if let Ok(mut memory) = self.memory.try_borrow_mut() {
            *memory = Memory::Device(gpu.clone(), block.clone());
        }
        Ok(block)
    }

    fn move_to_host(self: &Rc<Self>) -> Result<()> {
        fusion::compute(self)?;
        let buffer = match &*self.memory.borrow() {
            Memory::Device(gpu, block) => {
                let mut buffer = HostBuffer::new(self.len.div_ceil(4))?;
                gpu.download(block, 0, &mut cast_slice_mut(&mut buffer)[..self.len])?;
                buffer
            }
            _ => return Ok(()),
        };
        self.memory.replace(Memory::Host(buffer));
        Ok(())
    }
}
