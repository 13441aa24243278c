//! Gathering the recipes behind a result into one loop.
//!
//! The loop runs over the result's own axes. Each recipe behind it is followed with the access by
//! which its consumer reads it, so views cost nothing. A reduction joins the loop if it folds just
//! the loop's *columns*: a row is then in one place, and can be gone over several times. Whatever
//! does not fit is computed first, by a loop of its own, and read from memory.

mod riders;
mod stores;

use std::rc::Rc;

use anyhow::ensure;

use super::axes::{Access, Axes, AxisSet, Obstacle};
use super::pending::{self, Rider};
use super::program::{Draft, Step};
use super::recipe::{Array, Op, Recipe};
use crate::tensor::storage::Storage;
use crate::tensor::{DType, Device, Reduction};

const MOST_NODES: usize = 120;
/// A recipe that is read in two ways is worked out twice only if it is this shallow.
const REPEATABLE_DEPTH: usize = 3;
/// From this size on, a loop does not work a small chain out again for each row that it stretches to.
const LARGE_LOOP: usize = 1 << 16;
/// A row whose results would lie in pieces shorter than this is folded by a loop of its own.
const SHORT_PIECE: usize = 32;
/// The longest row that threads can hold along with a running total for each column.
const MOST_HELD_COLUMNS: usize = 4096;

/// One array, as the loop meets it.
struct Node {
    array: Array,
    /// `None` if it is read from memory.
    recipe: Option<Rc<Recipe>>,
    inputs: Vec<usize>,
    /// The step that gives its value.
    value: usize,
}

/// Why following recipes came to an end.
enum Stop {
    /// The loop's axes have changed, so all must be followed anew.
    Again,
    /// This must be in memory first. Its own loop may store values that this one has followed.
    First(Rc<Storage>),
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Default)]
pub struct Group {
    axes: Axes,
    /// The axes along a row, once a reduction has settled them.
    columns: Option<AxisSet>,
    /// The accesses that the loop starts from, which follow any change to its axes.
    seeds: Vec<Access>,
    nodes: Vec<Node>,
    draft: Draft,
    /// The reductions down columns, with the node that each folds.
    totals: Vec<(Rider, Reduction, usize)>,
    has_totals: bool,
}

impl Group {
    /// Computes a storage. `riders` are column sums to do in the same loop; without them, it takes
    /// those that are waiting and fit.
    pub fn compute(
        storage: &Rc<Storage>,
        recipe: &Rc<Recipe>,
        riders: Option<Vec<Rider>>,
    ) -> anyhow::Result<()> {
        // A loop along rows can keep a costly value for one down the columns, but not the reverse.
        if recipe.folds_columns() && riders.is_none() {
            let others = pending::reductions_of_costly(&recipe.inputs[0].storage);
            for (other, _) in others.iter().filter(|(_, other)| !other.folds_columns()) {
                pending::compute(other)?;
            }
            if !storage.is_pending() {
                return Ok(());
            }
        }
        let (axes, all) = (recipe.axes, recipe.axes.all());
        let mut group = Self { axes, seeds: vec![axes.numbering(all, 1)], ..Self::default() };
        match recipe.op {
            Op::Reduce { length, stride, .. } if recipe.folds_columns() => {
                group.seeds[0] = recipe.inputs[0].access;
                group.axes.extend(length, &mut group.seeds, [stride].into_iter(), false);
                (group.columns, group.has_totals) = (Some(all), true);
            }
            Op::Reduce { length, .. } => group.add_columns(length),
            _ => {}
        }
        let mut riders = riders;
        let root = group.until_settled(|group| {
            let access = group.seeds[0];
            let root = match recipe.op {
                Op::Reduce { how, .. } if recipe.folds_columns() => {
                    check_inputs(recipe)?;
                    let node = group.visit(&recipe.inputs[0], access)?;
                    group.totals.push((storage.clone(), how, node));
                    None
                }
                _ => {
                    let array = Array { storage: storage.clone(), dtype: recipe.dtype, access };
                    Some(group.inline(&array, access, recipe)?.expect("a recipe fits its own axes"))
                }
            };
            let riders = riders.get_or_insert_with(|| group.find_riders(storage, recipe));
            riders.iter().try_for_each(|rider| group.take_along(rider))?;
            Ok(root)
        })?;
        group.run(root, Vec::new())
    }

    /// Computes each source straight into its target. Their accesses are over `axes`.
    pub fn copy(axes: Axes, pairs: Vec<[Array; 2]>) -> anyhow::Result<()> {
        let seeds = pairs.iter().flatten().map(|array| array.access).collect();
        let mut group = Self { axes, seeds, ..Self::default() };
        let nodes: Vec<usize> = group.until_settled(|group| {
            let sources = pairs.iter().enumerate();
            sources.map(|(k, [source, _])| group.visit(source, group.seeds[2 * k])).collect()
        })?;
        let targets = pairs
            .into_iter()
            .enumerate()
            .map(|(k, [_, target])| (nodes[k], Array { access: group.seeds[2 * k + 1], ..target }));
        let targets = targets.collect();
        group.run(None, targets)
    }

    fn until_settled<T>(
        &mut self,
        mut follow: impl FnMut(&mut Self) -> Result<T, Stop>,
    ) -> anyhow::Result<T> {
        loop {
            match follow(self) {
                Ok(result) => return Ok(result),
                Err(Stop::Failed(error)) => return Err(error),
                Err(stop) => {
                    (self.nodes, self.draft, self.totals) = Default::default();
                    if let Stop::First(storage) = stop {
                        pending::compute(&storage)?;
                    }
                }
            }
        }
    }

    fn add_columns(&mut self, length: u32) {
        self.axes.insert(0, length, &mut self.seeds);
        self.columns = Some(1);
    }

    fn split(&mut self, axis: usize, inner: u32) -> Stop {
        self.axes.split(axis, inner, &mut self.seeds);
        let doubled = |set: AxisSet| set & ((2 << axis) - 1) | set >> axis << (axis + 1);
        self.columns = self.columns.map(doubled);
        Stop::Again
    }

    /// The node for `array`, read by `access`.
    fn visit(&mut self, array: &Array, access: Access) -> Result<usize, Stop> {
        let mut is_repeat = false;
        for (index, Node { array: known, .. }) in self.nodes.iter().enumerate() {
            if Rc::ptr_eq(&known.storage, &array.storage) && known.dtype == array.dtype {
                if known.access == access {
                    return Ok(index);
                }
                is_repeat = true;
            }
        }
        if let Some(recipe) = array.storage.recipe() {
            if self.is_worth_inlining(&recipe, &access, is_repeat)
                && let Some(node) = self.inline(array, access, &recipe)?
            {
                return Ok(node);
            }
            let overlaps = |own: &Rc<Recipe>| own.shares_a_source(&recipe, recipe.count());
            if self.nodes.iter().filter_map(|node| node.recipe.as_ref()).any(overlaps) {
                return Err(Stop::First(array.storage.clone()));
            }
            pending::compute(&array.storage)?;
        }
        let array = Array { access, ..array.clone() };
        let value = self.draft.load(array.clone());
        self.nodes.push(Node { array, recipe: None, inputs: Vec::new(), value });
        Ok(self.nodes.len() - 1)
    }

    fn is_worth_inlining(&self, recipe: &Recipe, access: &Access, is_repeat: bool) -> bool {
        let count = self.axes.count(self.axes.all());
        let is_stretched = access.strides[0] != 0 && count >= LARGE_LOOP.max(4 * recipe.count());
        match recipe.op {
            _ if recipe.device.name() != Device::current().name() => false,
            Op::Fill(_) => true,
            Op::Product { .. } => false,
            _ if is_repeat && recipe.depth > REPEATABLE_DEPTH => false,
            _ if is_stretched && recipe.depth > 1 => false,
            _ => self.nodes.len() < MOST_NODES && !recipe.folds_columns(),
        }
    }

    /// Makes a recipe part of the loop, if it fits.
    fn inline(
        &mut self,
        array: &Array,
        access: Access,
        recipe: &Rc<Recipe>,
    ) -> Result<Option<usize>, Stop> {
        let path = match self.axes.path(&access, &recipe.axes) {
            Ok(path) => path,
            Err(Obstacle::Split(axis, inner)) => return Err(self.split(axis, inner)),
            Err(Obstacle::Misfit) => return Ok(None),
        };
        let along_row = match recipe.op {
            Op::Reduce { length, stride, .. } => match self.row_for(recipe, &access, length)? {
                Some(columns) => self.axes.numbering(columns, stride),
                None => return Ok(None),
            },
            _ => Access::default(),
        };
        check_inputs(recipe)?;
        let (mut inputs, mut values) = (Vec::new(), [0; 3]);
        for (input, value) in recipe.inputs.iter().zip(&mut values) {
            let mut access = path.carry(&input.access);
            access.strides.iter_mut().zip(along_row.strides).for_each(|(own, more)| *own += more);
            let node = self.visit(input, access)?;
            *value = self.nodes[node].value;
            inputs.push(node);
        }
        let [a, b, c] = values;
        let mut value = match recipe.op {
            Op::Fill(number) => self.draft.number(number),
            Op::Random(key) => self.draft.random(key, access, (!inputs.is_empty()).then_some(a)),
            Op::Lookup(shape) => self.draft.lookup(a, b, shape),
            Op::Unary(function) => self.draft.unary(function, a),
            Op::Binary(function) => self.draft.push(Step::Binary(function, a, b)),
            Op::Choose => self.draft.push(Step::Choose(a, b, c)),
            Op::Reduce { how, .. } => self.draft.push(Step::Fold(how, a)),
            Op::Copy => a,
            Op::Product { .. } => unreachable!("a product is never part of a loop"),
        };
        let needs_rounding = match recipe.op {
            Op::Copy => recipe.dtype != DType::F32 && recipe.dtype != recipe.inputs[0].dtype,
            Op::Binary(_) => recipe.dtype == DType::BF16,
            _ => false,
        };
        if needs_rounding {
            value = self.draft.push(Step::Round(recipe.dtype, value));
        }
        let (array, recipe) = (Array { access, ..array.clone() }, Some(recipe.clone()));
        self.nodes.push(Node { array, recipe, inputs, value });
        Ok(Some(self.nodes.len() - 1))
    }

    /// The columns, if a reduction has one result for each row and can fold just those.
    fn row_for(
        &mut self,
        recipe: &Recipe,
        access: &Access,
        length: u32,
    ) -> Result<Option<AxisSet>, Stop> {
        if !self.axes.covers(access, recipe.count()) {
            return Ok(None);
        }
        let idle = self.axes.idle(access);
        if idle == 0 && self.columns.is_none() && !self.axes.is_full() {
            self.add_columns(length);
            return Err(Stop::Again);
        }
        let piece = self.axes.count(idle & !(idle + 1));
        let is_scattered = self.columns.is_none()
            && (2..SHORT_PIECE.min(length as usize)).contains(&piece)
            && self.axes.count(self.axes.all()) >= LARGE_LOOP;
        let fits = self.axes.count(idle) == length as usize
            && !is_scattered
            && self.columns.is_none_or(|columns| columns == idle)
            && (!self.has_totals || length as usize <= MOST_HELD_COLUMNS);
        if fits {
            self.columns = Some(idle);
        }
        Ok(fits.then_some(idle))
    }

    fn run(mut self, root: Option<usize>, targets: Vec<(usize, Array)>) -> anyhow::Result<()> {
        // Computing an input may have computed these on the way.
        let is_open = |storage: &Rc<Storage>| storage.is_pending();
        self.totals.retain(|total| is_open(&total.0));
        let (stored, mut results) = (self.choose_stored(root), Vec::new());
        let mut draft = std::mem::take(&mut self.draft);
        for (node, is_stored) in self.nodes.iter().zip(stored) {
            let storage = &node.array.storage;
            node.recipe.iter().for_each(|recipe| recipe.was_inlined.set(true));
            let is_new = !results.iter().any(|(known, _)| Rc::ptr_eq(storage, known));
            if is_stored && is_open(storage) && is_new {
                let memory = Storage::new(storage.len())?;
                draft.store(node.value, Array { storage: memory.clone(), ..node.array.clone() });
                results.push((storage.clone(), memory));
            }
        }
        for (node, target) in targets {
            draft.store(self.nodes[node].value, target);
        }
        self.totals.iter().for_each(|(_, how, node)| draft.total(*how, self.nodes[*node].value));

        let partial = draft.finish(&self.axes, self.columns).run()?;
        results.into_iter().for_each(|(storage, memory)| storage.take_over(&memory));
        let riders = self.totals.into_iter().map(|total| total.0);
        let partial: Vec<_> = riders.zip(partial).collect();
        match partial.first().map(|(rider, rows)| rows.len() / rider.len()) {
            Some(parts @ 2..) => return pending::finish_columns(partial, parts),
            _ => partial.iter().for_each(|(rider, only)| rider.take_over(only)),
        }
        Ok(())
    }
}

/// Guards against code that writes to a tensor without `prepare_to_change`.
pub fn check_inputs(recipe: &Recipe) -> anyhow::Result<()> {
    let mut inputs = recipe.inputs.iter().zip(recipe.versions);
    ensure!(
        inputs.all(|(input, version)| input.storage.version() == version),
        "a tensor was overwritten while a result still had to read it: this is a bug in `learn`"
    );
    Ok(())
}
