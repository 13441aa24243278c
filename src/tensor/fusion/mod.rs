//! Fusion: operations wait, so that a chain of them can run as one loop.
//!
//! An element-wise operation, a reduction or a product first gives a tensor that has a `recipe` in
//! place of values. When something needs those (`pending`), the recipes behind them are gathered
//! into a `group`, which becomes a `program` for the CPU or a generated kernel. The values in
//! between get no memory. They keep their recipes, so a gradient that needs one works it out again
//! within its own loop.
//!
//! Plain arithmetic at the prompt does not wait. What a gradient can reach does, and so does all
//! that happens in a model, in `backward` and in `train`.

mod arrange;
mod axes;
mod cuda;
mod group;
mod on_cpu;
mod on_gpu;
mod pending;
mod products;
mod program;
mod recipe;
#[cfg(test)]
mod tests;
mod tiling;

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;

pub(super) use on_gpu::Design;
pub(super) use pending::{
    Spares, compute, compute_all, compute_waiting, let_wait, prepare_to_change,
};
pub(super) use recipe::{Op, Recipe};

use super::layout::Layout;
use super::storage::Storage;
use super::{DType, Device, Reduction, Tensor};
use axes::Axes;
use group::Group;
use recipe::Array;

/// On the CPU, fewer values than this are done before a loop could be planned. Tests have few.
const WORTH_PLANNING: usize = if cfg!(test) { 8 } else { 4096 };

/// A result that waits keeps all of its inputs' memory. Past this size, it must use a fair share.
const FREELY_KEPT_BYTES: usize = 4 << 20;

/// Which operations wait.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    None,
    /// Those on a tensor that has a gradient's graph, or that is waiting itself.
    Tracked,
    All,
}

thread_local! {
    static REACH: Cell<Reach> = const { Cell::new(Reach::Tracked) };
}

fn with_reach<T>(reach: Reach, work: impl FnOnce() -> T) -> T {
    let before = REACH.get();
    REACH.set(if before == Reach::None { before } else { reach });
    let result = work();
    REACH.set(before);
    result
}

/// Does some work in which every operation waits that can.
pub fn fused<T>(work: impl FnOnce() -> T) -> T {
    with_reach(Reach::All, work)
}

/// Does some work in which every operation runs alone and at once.
pub fn unfused<T>(work: impl FnOnce() -> T) -> T {
    with_reach(Reach::None, work)
}

/// Whether an operation on these would wait, if it could.
fn is_reached(inputs: &[&Tensor]) -> bool {
    match REACH.get() {
        Reach::Tracked => {
            inputs.iter().any(|input| input.node.is_some() || input.storage.is_pending())
        }
        reach => reach == Reach::All,
    }
}

/// Does the operations that together make up one on `inputs`, so that they fuse even where that one
/// would not wait.
pub(super) fn as_one(inputs: &[&Tensor], work: impl FnOnce() -> Result<Tensor>) -> Result<Tensor> {
    let result = fused(work)?;
    if is_reached(inputs) { Ok(result) } else { result.computed() }
}

/// Makes a tensor that is to meet `input`, and so waits if operations on that do.
pub(super) fn beside<T>(input: &Tensor, make: impl FnOnce() -> T) -> T {
    if is_reached(&[input]) { fused(make) } else { make() }
}

fn is_supported(dtype: DType) -> bool {
    matches!(dtype, DType::F32 | DType::BF16 | DType::Bool)
}

/// Whether an operation waits that goes over `count` values.
pub(super) fn waits(inputs: &[&Tensor], count: usize) -> bool {
    let is_plain = |input: &&Tensor| {
        let (own, all) = (count * input.dtype.size(), input.storage.len());
        is_supported(input.dtype)
            && !input.has_gaps()
            && (all <= FREELY_KEPT_BYTES.max(8 * own) || input.storage.is_pending())
    };
    let is_worth_it = || {
        count >= WORTH_PLANNING
            || matches!(Device::current(), Device::Cuda(_))
            || inputs.iter().any(|input| input.storage.is_pending())
    };
    count > 0 && is_reached(inputs) && inputs.iter().all(is_plain) && is_worth_it()
}

fn defer(recipe: Recipe, layout: Layout) -> Result<Option<Tensor>> {
    let dtype = recipe.dtype;
    Ok(Some(Tensor { storage: pending::defer(recipe)?, dtype, layout, node: None }))
}

/// The pending result of an element-wise operation, with a dense `layout` that the inputs stretch
/// to. `None` if it does not wait: the caller then runs it.
pub(super) fn each(
    op: Op,
    inputs: &[&Tensor],
    layout: Layout,
    dtype: DType,
) -> Result<Option<Tensor>> {
    if !is_supported(dtype) || !waits(inputs, layout.numel()) {
        return Ok(None);
    }
    let stretched = inputs.iter().map(|input| input.layout.broadcast_to(layout.shape()));
    let stretched = stretched.collect::<Result<Vec<_>>>()?;
    let (axes, accesses) = Axes::of(layout.shape(), &layout.memory_order(), &stretched);
    let inputs = inputs.iter().zip(accesses).map(|(input, access)| Array::of(input, access));
    defer(Recipe::new(op, dtype, axes, inputs.collect())?, layout)
}

/// Like [`each`], for a sum or an extreme of `f32` along an axis that is longer than 1. The result is
/// row-major, and keeps the axis at size 1.
pub(super) fn reduction(how: Reduction, x: &Tensor, axis: usize) -> Result<Option<Tensor>> {
    let (length, stride) = (x.shape()[axis] as u32, x.strides()[axis] as u32);
    let first = x.layout.sliced(axis, 0, 1, 1);
    let layout = Layout::contiguous(first.shape())?;
    let (axes, accesses) = Axes::of(first.shape(), &layout.memory_order(), &[first]);
    let (op, inputs) = (Op::Reduce { how, length, stride }, vec![Array::of(x, accesses[0])]);
    defer(Recipe::new(op, DType::F32, axes, inputs)?, layout)
}

/// Like [`each`], for a product that gives `f32` of `shape`. Only a GPU's can take over its ends.
pub(super) fn product(
    [a, b]: [&Tensor; 2],
    shape: &[usize],
    tracked: &[&Tensor],
) -> Result<Option<Tensor>> {
    let (layout, Device::Cuda(gpu)) = (Layout::contiguous(shape)?, Device::current()) else {
        return Ok(None);
    };
    if !is_reached(tracked) || a.numel() * b.numel() == 0 {
        return Ok(None);
    }
    [a, b].into_iter().try_for_each(|factor| compute(&factor.storage))?;
    let op = Op::Product { factors: Box::new([a.layout, b.layout]), tf32: gpu.has_tensor_cores() };
    let (axes, _) = Axes::of(shape, &layout.memory_order(), &[]);
    let inputs = [a, b].map(|factor| Array::of(factor, Default::default()));
    defer(Recipe::new(op, DType::F32, axes, inputs.into())?, layout)
}

/// Computes each source straight into its target, all in one loop. They have one shape. Says whether
/// it could.
pub(super) fn copy_into(pairs: &[[Tensor; 2]]) -> Result<bool> {
    let is_fit = |[source, target]: &[Tensor; 2]| {
        (source.storage.is_pending() || matches!(Device::current(), Device::Cuda(_)))
            && is_supported(target.dtype)
            && !target.has_gaps()
            && waits(&[source], source.numel())
    };
    let Some([_, first]) = pairs.first().filter(|_| pairs.iter().all(is_fit)) else {
        return Ok(false);
    };
    let layouts = Vec::from_iter(pairs.iter().flatten().map(|tensor| tensor.layout));
    let (axes, accesses) = Axes::of(first.shape(), &first.layout.memory_order(), &layouts);
    let arrays = pairs.iter().zip(accesses.chunks(2));
    let arrays = arrays.map(|(pair, accesses)| [0, 1].map(|k| Array::of(&pair[k], accesses[k])));
    Group::copy(axes, arrays.collect())?;
    Ok(true)
}

/// The sum down the columns of each of some matrices of one shape, from one loop.
pub(super) fn column_sums<const N: usize>(matrices: [Tensor; N]) -> Result<[Tensor; N]> {
    let sums = matrices.into_iter().map(|x| fused(|| x.reduce(Reduction::Sum, Some(0), false)));
    let sums = sums.collect::<Result<Vec<_>>>()?;
    if let Some(recipe) = sums[0].storage.recipe().filter(|own| pending::matrix_of(own).is_some()) {
        let is_alike = |sum: &&Tensor| {
            sum.storage.recipe().is_some_and(|own| pending::matrix_of(&own).is_some())
        };
        let riders = sums[1..].iter().filter(is_alike).map(|sum| sum.storage.clone());
        Group::compute(&sums[0].storage, &recipe, Some(riders.collect()))?;
    }
    sums.iter().try_for_each(|sum| compute(&sum.storage))?;
    Ok(std::array::from_fn(|k| sums[k].clone()))
}

impl Tensor {
    /// This tensor, with its values in memory.
    pub fn computed(self) -> Result<Self> {
        compute(&self.storage)?;
        Ok(self)
    }

    /// To be called before anything writes to this tensor's memory, unless that is fresh. Results
    /// that have yet to read it then still see what it holds now.
    pub fn prepare_to_change(&self) -> Result<()> {
        self.storage.prepare_to_change()
    }

    /// These values outside the graph, only to be read. If they wait to be copied back into the order
    /// that they were to be copied out of, as after `cat`, this is where they started.
    pub(super) fn without_detours(&self) -> Self {
        let copy = |storage: &Storage| {
            let is_plain = |own: &Rc<Recipe>| own.dtype == own.inputs[0].dtype;
            storage.recipe().filter(|own| matches!(own.op, Op::Copy) && is_plain(own))
        };
        let start = || {
            let back = copy(&self.storage)?;
            let there = copy(&back.inputs[0].storage)?;
            let (start, is_own) = (&there.inputs[0], &there.has_own_input);
            is_own.set(is_own.get() || Rc::strong_count(&start.storage) == 1);
            let path = back.axes.path(&back.inputs[0].access, &there.axes).ok()?;
            let start = Array { access: path.carry(&start.access), ..start.clone() };
            (is_own.get() && back.mirrors(&start)).then(|| start.view(self.layout))
        };
        start().unwrap_or_else(|| self.detach())
    }

    /// The same view of the bf16 values that this tensor is waiting to be widened from, if it is.
    pub(super) fn before_widening(&self) -> Option<Self> {
        let recipe = self.storage.recipe().filter(|recipe| matches!(recipe.op, Op::Copy))?;
        let input = &recipe.inputs[0];
        (input.dtype == DType::BF16 && recipe.mirrors(input)).then(|| input.view(self.layout))
    }
}
