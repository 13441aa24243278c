//! Work for a GPU, written down as data.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::kernels::KernelId;
use super::launcher::Product;
use crate::cuda::{Arg, ConvolutionShape, Derivative, LaunchShape};

/// A list is run once it has this many commands, or holds this much of the host's data.
pub const MOST_COMMANDS: usize = 1 << 15;
const MOST_UPLOADED_BYTES: usize = 64 << 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Launch(Launch),
    Multiply {
        product: Product,
        tf32: bool,
        bias: Option<Bias>,
    },
    /// By cuDNN, at the addresses that `Dnn::convolve` takes.
    Convolve(ConvolutionShape, Derivative, [u64; 4]),
    Upload {
        to: u64,
        bytes: Vec<u8>,
    },
    Copy {
        to: u64,
        from: u64,
        bytes: usize,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: KernelId,
    pub shape: LaunchShape,
    pub args: Vec<Arg>,
}

/// What a product adds to each row of its result, in that one's type, and whether ReLU follows.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bias {
    pub address: u64,
    pub relu: bool,
}

/// Arguments are compared as a kernel gets them: a NaN equals itself, and 0 is not -0.
impl PartialEq for Launch {
    fn eq(&self, other: &Self) -> bool {
        (self.kernel, self.shape) == (other.kernel, other.shape)
            && self.args.iter().map(Arg::bytes).eq(other.args.iter().map(Arg::bytes))
    }
}

/// A command less its inputs, which are a kernel's arguments and an upload's data. A graph can be
/// given new inputs, but has to be recorded again for any other change.
#[derive(PartialEq, Eq, Hash)]
pub enum Outline<'a> {
    Launch(KernelId, [u32; 3], [u32; 3], u32),
    Multiply(&'a Product, bool, Option<Bias>),
    Convolve(&'a ConvolutionShape, Derivative, [u64; 4]),
    Upload(u64, usize),
    Copy(u64, u64, usize),
}

impl Command {
    pub fn kernel(&self) -> Option<KernelId> {
        if let Self::Launch(launch) = self { Some(launch.kernel) } else { None }
    }

    /// Whether it names addresses that a graph cannot be given anew.
    pub fn has_fixed_addresses(&self) -> bool {
        matches!(
            self,
            Self::Multiply { .. } | Self::Convolve(..) | Self::Upload { .. } | Self::Copy { .. }
        )
    }

    /// Hashes its outline, less those addresses.
    fn hash_form(&self, form: &mut FxHasher) {
        match self {
            Self::Multiply { product, .. } => {
                (product.batches, product.rows, product.columns, product.depth).hash(form)
            }
            Self::Convolve(shape, which, _) => (shape, which).hash(form),
            Self::Upload { bytes, .. } => bytes.len().hash(form),
            Self::Copy { bytes, .. } => bytes.hash(form),
            _ => self.outline().hash(form),
        }
    }

    pub fn outline(&self) -> Outline<'_> {
        match *self {
            Self::Launch(Launch { kernel, shape, .. }) => {
                Outline::Launch(kernel, shape.grid, shape.block, shape.shared_bytes)
            }
            Self::Multiply { ref product, tf32, bias } => Outline::Multiply(product, tf32, bias),
            Self::Convolve(ref shape, which, addresses) => {
                Outline::Convolve(shape, which, addresses)
            }
            Self::Upload { to, ref bytes } => Outline::Upload(to, bytes.len()),
            Self::Copy { to, from, bytes } => Outline::Copy(to, from, bytes),
        }
    }
}

/// Commands that have not run yet, in order.
#[derive(Clone, Default)]
pub struct List {
    commands: Vec<Command>,
    outline: FxHasher,
    uploaded_bytes: usize,
}

impl FromIterator<Command> for List {
    fn from_iter<T: IntoIterator<Item = Command>>(commands: T) -> Self {
        let mut list = Self::default();
        commands.into_iter().for_each(|command| list.push(command));
        list
    }
}

impl List {
    pub fn push(&mut self, command: Command) {
        if let Command::Upload { bytes, .. } = &command {
            self.uploaded_bytes += bytes.len();
        }
        command.outline().hash(&mut self.outline);
        self.commands.push(command);
    }

    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// A hash of all the commands' outlines.
    pub fn outline(&self) -> u64 {
        self.outline.finish()
    }

    /// A hash that lists share if their outlines differ only in addresses.
    pub fn form(&self) -> u64 {
        let mut form = FxHasher::default();
        self.commands.iter().for_each(|command| command.hash_form(&mut form));
        form.finish()
    }

    /// The same work in parts, such that the command at each of these positions has a part to itself.
    pub fn split(self, alone: &[usize]) -> Vec<Self> {
        let (mut parts, mut part) = (Vec::new(), Self::default());
        for (position, command) in self.commands.into_iter().enumerate() {
            let is_alone = alone.binary_search(&position).is_ok();
            parts.extend(is_alone.then(|| std::mem::take(&mut part)));
            part.push(command);
            parts.extend(is_alone.then(|| std::mem::take(&mut part)));
        }
        parts.push(part);
        parts
    }

    pub fn is_full(&self) -> bool {
        self.commands.len() >= MOST_COMMANDS || self.uploaded_bytes >= MOST_UPLOADED_BYTES
    }
}
