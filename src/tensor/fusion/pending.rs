//! When recipes run: as their values are asked for, before what they read is changed, and before
//! they keep too much memory waiting.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Deref;
use std::rc::{Rc, Weak};

use anyhow::Result;

use super::axes::{Access, Axes};
use super::group::Group;
use super::products;
use super::recipe::{Array, Op, Recipe};
use crate::tensor::storage::Storage;
use crate::tensor::{DType, Tensor};

/// A reduction or a product may be tiny beside what it reads. Only the latest few stay pending.
const MOST_SHRINKING: usize = 64;
const MOST_KEPT_BYTES: usize = 512 << 20;

/// Before a change, an array is copied for its readers unless it is this many times their size.
const WORTH_A_COPY: usize = 16;

/// A chain this long is bound by its arithmetic, not by its memory.
const COSTLY_DEPTH: usize = 12;

thread_local! {
    static ALL: RefCell<Vec<Weak<Storage>>> = RefCell::default();
    static SHRINKING: RefCell<VecDeque<Weak<Storage>>> = RefCell::default();
    static WAITING: RefCell<Vec<Weak<Storage>>> = RefCell::default();
}

/// A column sum that waits for a kernel over the same values.
pub type Rider = Rc<Storage>;

/// Tensors that are kept only in case someone looks at them. That is no reason to store their values.
pub struct Spares(Vec<Tensor>);

impl Spares {
    pub fn new(tensors: Vec<Tensor>) -> Self {
        tensors.iter().for_each(|tensor| tensor.storage.spares.update(|count| count + 1));
        Self(tensors)
    }

    pub fn take(&mut self) -> Vec<Tensor> {
        self.0.iter().for_each(|tensor| tensor.storage.spares.update(|count| count - 1));
        std::mem::take(&mut self.0)
    }
}

impl Deref for Spares {
    type Target = [Tensor];

    fn deref(&self) -> &[Tensor] {
        &self.0
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        self.take();
    }
}

/// How many tensors and recipes hold a storage and may well need its values.
pub fn holders(storage: &Rc<Storage>) -> usize {
    Rc::strong_count(storage) - storage.spares.get()
}

/// Adds to a list of storages, from which those that are no longer pending go now and then.
fn note(list: &mut Vec<Weak<Storage>>, storage: &Rc<Storage>) {
    if list.len() == list.capacity() && !list.is_empty() {
        list.retain(|known| known.upgrade().is_some_and(|known| known.is_pending()));
        list.reserve(list.len());
    }
    list.push(Rc::downgrade(storage));
}

fn with_recipe(storage: &Weak<Storage>) -> Option<(Rc<Storage>, Rc<Recipe>)> {
    let storage = storage.upgrade()?;
    storage.recipe().map(|recipe| (storage, recipe))
}

/// A storage that holds a recipe.
pub fn defer(recipe: Recipe) -> Result<Rc<Storage>> {
    let recipe = Rc::new(recipe);
    let storage = Storage::pending(recipe.count() * recipe.dtype.size(), recipe.clone());
    recipe.inputs.iter().for_each(|input| note(&mut input.storage.readers.borrow_mut(), &storage));
    ALL.with_borrow_mut(|all| note(all, &storage));
    if matches!(recipe.op, Op::Reduce { .. } | Op::Product { .. }) {
        let allowed = MOST_KEPT_BYTES.max(8 * recipe.kept_bytes());
        SHRINKING.with_borrow_mut(|recent| recent.push_back(Rc::downgrade(&storage)));
        while let Some(oldest) = SHRINKING.with_borrow_mut(|recent| overdue(recent, allowed)) {
            if let Some((oldest, recipe)) = with_recipe(&oldest)
                && !recipe.was_inlined.get()
            {
                compute(&oldest)?;
            }
        }
    }
    Ok(storage)
}

fn overdue(recent: &mut VecDeque<Weak<Storage>>, allowed: usize) -> Option<Weak<Storage>> {
    let mut kept = 0;
    recent.retain(|storage| {
        let recipe = with_recipe(storage).filter(|(_, recipe)| !recipe.was_inlined.get());
        recipe.inspect(|(_, recipe)| kept += recipe.kept_bytes()).is_some()
    });
    if recent.len() > MOST_SHRINKING || kept > allowed { recent.pop_front() } else { None }
}

/// Gives a storage its values, if it has only a recipe.
pub fn compute(storage: &Rc<Storage>) -> Result<()> {
    let Some(recipe) = storage.recipe() else { return Ok(()) };
    recipe.device.scope(|| match products::compute(storage, &recipe)? {
        true => Ok(()),
        false => Group::compute(storage, &recipe, None),
    })
}

/// Computes every result that something holds and that nothing has used yet.
pub fn compute_all() -> Result<()> {
    for known in ALL.take().iter().rev() {
        let Some((storage, recipe)) = with_recipe(known) else { continue };
        let is_read = storage.readers.borrow().iter().any(|reader| with_recipe(reader).is_some());
        if holders(&storage) > 1 && !recipe.was_inlined.get() && !is_read {
            compute(&storage)?;
        }
    }
    Ok(())
}

/// Makes sure that no recipe will see a coming change to this storage.
pub fn prepare_to_change(storage: &Rc<Storage>) -> Result<()> {
    compute(storage)?;
    storage.narrowed.take();
    let readers: Vec<_> = storage.readers.borrow().iter().filter_map(with_recipe).collect();
    if storage.len() > WORTH_A_COPY * readers.iter().map(|reader| reader.0.len()).sum::<usize>() {
        readers.iter().try_for_each(|reader| compute(&reader.0))?;
    } else if !readers.is_empty() {
        // Most are values behind a loss, which nobody will ask for again.
        let copy = storage.snapshot()?;
        for (reader, recipe) in readers {
            let mut recipe = Recipe::clone(&recipe);
            for (input, version) in recipe.inputs.iter_mut().zip(&mut recipe.versions) {
                if Rc::ptr_eq(&input.storage, storage) {
                    (input.storage, *version) = (copy.clone(), copy.version());
                }
            }
            reader.set_recipe(recipe);
            note(&mut copy.readers.borrow_mut(), &reader);
        }
    }
    storage.readers.borrow_mut().clear();
    Ok(())
}

/// If this is a pending sum of a matrix's rows, lets it wait for a kernel to take it along.
pub fn let_wait(sum: &Tensor) -> bool {
    let waits = sum.storage.recipe().is_some_and(|recipe| matrix_of(&recipe).is_some());
    if waits {
        WAITING.with_borrow_mut(|waiting| waiting.push(Rc::downgrade(&sum.storage)));
    }
    waits
}

/// The pending reductions of a value that takes longer to work out than to store and read.
pub fn reductions_of_costly(storage: &Rc<Storage>) -> Vec<(Rc<Storage>, Rc<Recipe>)> {
    if storage.recipe().is_none_or(|recipe| recipe.depth < COSTLY_DEPTH) {
        return Vec::new();
    }
    let readers = storage.readers.borrow();
    let readers = readers.iter().filter_map(with_recipe);
    readers.filter(|(_, reader)| matches!(reader.op, Op::Reduce { .. })).collect()
}

/// The rows and columns of the dense matrix whose columns a recipe folds.
pub fn matrix_of(recipe: &Recipe) -> Option<[usize; 2]> {
    match (&recipe.op, recipe.axes.sizes()) {
        (&Op::Reduce { length, stride, .. }, &[columns])
            if recipe.folds_columns() && stride == columns =>
        {
            Some([length as usize, columns as usize])
        }
        _ => None,
    }
}

/// Takes the waiting sums that `fits` accepts.
pub fn take_riders(mut fits: impl FnMut(&Rider, &Recipe) -> bool) -> Vec<Rider> {
    let mut riders = Vec::new();
    WAITING.with_borrow_mut(|waiting| {
        waiting.retain(|storage| {
            let Some((storage, recipe)) = with_recipe(storage) else { return false };
            let is_taken = fits(&storage, &recipe);
            let is_new = !riders.iter().any(|rider| Rc::ptr_eq(rider, &storage));
            riders.extend((is_taken && is_new).then_some(storage));
            !is_taken
        });
    });
    riders
}

/// Computes the sums that no kernel has taken along.
pub fn compute_waiting() -> Result<()> {
    while let Some(sum) = WAITING.with_borrow_mut(Vec::pop) {
        sum.upgrade().map_or(Ok(()), |sum| compute(&sum))?;
    }
    Ok(())
}

/// Finishes column reductions, of which a kernel has left `parts` rows of partial results each.
pub fn finish_columns(partial: Vec<(Rider, Rc<Storage>)>, parts: usize) -> Result<()> {
    for (sum, rows) in &partial {
        let Some(Op::Reduce { how, .. }) = sum.recipe().map(|recipe| recipe.op.clone()) else {
            continue;
        };
        let (mut axes, columns) = (Axes::default(), (sum.len() / 4) as u32);
        axes.insert(0, columns, &mut []);
        let access: Access = axes.numbering(axes.all(), 1);
        let input = Array { storage: rows.clone(), dtype: DType::F32, access };
        let op = Op::Reduce { how, length: parts as u32, stride: columns };
        sum.set_recipe(Recipe::new(op, DType::F32, axes, vec![input])?);
    }
    let mut sums = partial.into_iter().map(|(sum, _)| sum);
    match sums.next().and_then(|first| Some((first.recipe()?, first))) {
        Some((recipe, first)) => Group::compute(&first, &recipe, Some(sums.collect())),
        None => Ok(()),
    }
}
