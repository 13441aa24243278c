//! What a tensor holds in place of its values until someone needs them.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;

use super::axes::{Access, Axes};
use super::pending;
use crate::tensor::layout::Layout;
use crate::tensor::storage::Storage;
use crate::tensor::{Binary, DType, Device, Reduction, Tensor, Unary};

/// Longer chains, and those with more arrays behind them, are cut: a kernel has only so many
/// registers.
const MOST_DEPTH: usize = 48;
const MOST_SOURCES: usize = 24;
/// A chain keeps its sources in memory. Past this size they may be only a few times the largest.
const FREELY_KEPT_BYTES: usize = 64 << 20;
const MOST_LARGE_SOURCES: usize = 10;

#[derive(Clone)]
pub enum Op {
    Fill(f32),
    /// The uniform numbers of a key. Within training, the one input is the step's number.
    Random(u64),
    /// Takes ids, and the first row of a table of this shape, which is in memory. Only on a GPU.
    Lookup([u32; 2]),
    /// The same values in the recipe's own layout and type.
    Copy,
    Unary(Unary),
    Binary(Binary),
    /// Takes a mask, and the values for yes and for no.
    Choose,
    /// Folds `length` values that lie `stride` apart in the input.
    Reduce {
        how: Reduction,
        length: u32,
        stride: u32,
    },
    Product {
        factors: Box<[Layout; 2]>,
        tf32: bool,
    },
}

/// Elements of a storage, as a loop meets them.
#[derive(Clone)]
pub struct Array {
    pub storage: Rc<Storage>,
    pub dtype: DType,
    pub access: Access,
}

/// An array that has, or will get, memory of its own: which one, and its bytes.
type Source = (*const Storage, usize);

/// How to compute all of one storage.
#[derive(Clone)]
pub struct Recipe {
    pub op: Op,
    pub dtype: DType,
    pub device: Device,
    /// Those of the result, in the order of its memory.
    pub axes: Axes,
    pub inputs: Vec<Array>,
    /// The inputs' versions at the time.
    pub versions: [u64; 3],
    /// The length of the longest chain of recipes that ends here.
    pub depth: usize,
    /// What those chains start from.
    sources: Rc<[Source]>,
    /// Whether a kernel has worked it out on the way to something else.
    pub was_inlined: Cell<bool>,
    /// Set once it is known that no script can reach its first input, and so none can change it.
    pub has_own_input: Cell<bool>,
}

impl Array {
    pub fn of(tensor: &Tensor, access: Access) -> Self {
        Self { storage: tensor.storage.clone(), dtype: tensor.dtype, access }
    }

    pub fn view(&self, layout: Layout) -> Tensor {
        Tensor { storage: self.storage.clone(), dtype: self.dtype, layout, node: None }
    }

    /// Its recipe, if that can become part of another's kernel.
    fn chain(&self) -> Option<Rc<Recipe>> {
        self.storage.recipe().filter(|recipe| !matches!(recipe.op, Op::Product { .. }))
    }
}

impl Recipe {
    pub fn new(op: Op, dtype: DType, axes: Axes, inputs: Vec<Array>) -> Result<Self> {
        let (depth, sources) = loop {
            let chains = || inputs.iter().filter_map(|input| Some((input.chain()?.depth, input)));
            let (deepest, sources) = (chains().max_by_key(|chain| chain.0), sources_of(&inputs));
            match deepest {
                Some((depth, input)) if depth >= MOST_DEPTH || are_too_many(&sources) => {
                    pending::compute(&input.storage)?;
                }
                _ => break (deepest.map_or(1, |chain| chain.0 + 1), sources),
            }
        };
        let version = |k: usize| inputs.get(k).map_or(0, |input| input.storage.version());
        let (versions, device) = (std::array::from_fn(version), Device::current());
        let (was_inlined, has_own_input) = Default::default();
        Ok(Self {
            op,
            dtype,
            device,
            axes,
            inputs,
            versions,
            depth,
            sources,
            was_inlined,
            has_own_input,
        })
    }

    pub fn count(&self) -> usize {
        self.axes.count(self.axes.all())
    }

    /// The memory that it keeps from being freed.
    pub fn kept_bytes(&self) -> usize {
        self.sources.iter().map(|source| source.1).sum()
    }

    /// Whether both read some array of at least this size.
    pub fn shares_a_source(&self, other: &Self, bytes: usize) -> bool {
        self.sources.iter().any(|source| source.1 >= bytes && other.sources.contains(source))
    }

    /// Whether this is a reduction whose neighbouring results come from neighbouring values, so
    /// that threads should go along the results and not along what is folded.
    pub fn folds_columns(&self) -> bool {
        matches!(self.op, Op::Reduce { stride: 2.., .. }) && self.inputs[0].access.strides[0] == 1
    }

    /// Whether an input is all of its storage, in the order of the result.
    pub fn mirrors(&self, input: &Array) -> bool {
        input.access == self.axes.numbering(self.axes.all(), 1)
            && input.storage.len() == self.count() * input.dtype.size()
    }
}

fn sources_of(inputs: &[Array]) -> Rc<[Source]> {
    if let [only] = inputs
        && let Some(chain) = only.chain()
    {
        return chain.sources.clone();
    }
    let mut all = Vec::new();
    for input in inputs {
        let (chain, own) = (input.chain(), [(Rc::as_ptr(&input.storage), input.storage.len())]);
        for source in chain.as_ref().map_or(&own[..], |chain| &chain.sources) {
            if !all.contains(source) {
                all.push(*source);
            }
        }
    }
    all.into()
}

fn are_too_many(sources: &[Source]) -> bool {
    let sizes = || sources.iter().map(|source| source.1);
    let allowed = FREELY_KEPT_BYTES.max(MOST_LARGE_SOURCES * sizes().max().unwrap_or(0));
    sources.len() > MOST_SOURCES || sizes().sum::<usize>() > allowed
}
