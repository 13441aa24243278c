//! Looking words up in a table of vectors, and three ways to gather the table's gradient.

use std::rc::Rc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cuda::LaunchShape;
use crate::tensor::fusion::Op;
use crate::tensor::gpu::{Accelerator, AnyType, Args};
use crate::tensor::layout::Layout;
use crate::tensor::{DType, Device, RowGradient, Tensor, cpu, fusion};

/// Stands in the padding for an id. No table is this tall: above it, `f32` skips whole numbers.
const NO_WORD: usize = 1 << 24;

/// Up to this many places, looking through all of them for each is quicker than sorting.
const FEW_PLACES: usize = if cfg!(test) { 64 } else { 2048 };
/// The places that a warp of `sorted_sum.cu` takes, and the most columns.
const SPAN: usize = 8;
const WIDEST_STRIPE: usize = 384;
/// Rows up to this wide are added by single threads.
const NARROW: usize = 16;

/// Which rows of a table a training step updates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowUpdate {
    /// All of them: Adam's momentum keeps moving a row after its word was last seen.
    #[default]
    Dense,
    /// Only those used, with each word's gradients added in one fixed order.
    Ordered,
    /// Only those used, found by a hash table and added with atomics, in whatever order.
    Hashed,
}

impl Tensor {
    /// This table's row for each of `ids`. The row `padding` gets no gradient. With `lengths`,
    /// whatever lies beyond a sentence's end looks up that row, or without one gets zeros.
    pub fn embedding(
        &self,
        ids: &Self,
        lengths: Option<&Self>,
        padding: Option<usize>,
        update: RowUpdate,
    ) -> Result<Self> {
        let [rows, width] = self.dims("embedding", "[words, features]")?;
        ensure!(rows < NO_WORD, "an embedding can hold at most {} words", NO_WORD - 1);
        ensure!(
            ids.numel() * width > 0,
            "embedding got nothing to look up: shape {:?}",
            ids.shape()
        );
        let ids = ids.detach().float()?;
        let padding = padding.unwrap_or(NO_WORD);
        let ids = match lengths {
            Some(lengths) => ids.fill_padding(lengths, padding as f32)?,
            None => ids.contiguous()?,
        };
        ids.check_indices(rows, Some(NO_WORD as i64), "embedding got id", "words")?;
        let table = self.detach().float()?.contiguous()?.computed()?;
        let y = fusion::beside(self, || look_up(&table, &ids))?;
        Ok(y.with_gradient("embedding", &[self], move |grad, to| {
            let places = Places { ids: &ids, grads: grad.contiguous()?, padding, rows, width };
            match update {
                RowUpdate::Dense => to.give(0, || places.sum_into_table()),
                RowUpdate::Ordered => to.give_rows(0, || places.sum_in_order()),
                RowUpdate::Hashed => to.give_rows(0, || places.sum_by_hash()),
            }
        }))
    }
}

/// On a GPU, what uses the rows may read them straight from the table.
fn look_up(table: &Tensor, ids: &Tensor) -> Result<Tensor> {
    let [rows, width] = table.dims("embedding", "[words, features]")?;
    let shape = [ids.shape(), &[width]].concat();
    let Device::Cuda(gpu) = Device::current() else {
        let (y, table, ids) = (Tensor::empty(&shape)?, &*table.values()?, &*ids.values()?);
        cpu::for_rows(&mut y.values_mut()?, width, 1, |first, vectors| {
            for (&id, vector) in ids[first..].iter().zip(vectors.chunks_mut(width)) {
                match table.chunks(width).nth(id as usize) {
                    Some(row) => vector.copy_from_slice(row),
                    None => vector.fill(0.0),
                }
            }
        });
        return Ok(y);
    };
    // A loop holds its numbers as floats.
    if rows > 0 && width < NO_WORD {
        let (op, layout) = (Op::Lookup([rows as u32, width as u32]), Layout::contiguous(&shape)?);
        let inputs = [&ids.unsqueeze(-1)?, &table.select(0, 0)?];
        if let Some(pending) = fusion::each(op, &inputs, layout, DType::F32)? {
            return Ok(pending);
        }
    }
    let (y, places) = (Tensor::empty(&shape)?, ids.numel());
    let across = width.div_ceil(4).next_power_of_two().min(32);
    let [grid, block] = [[places.div_ceil(256 / across), 1, 1], [across, 256 / across, 1]]
        .map(|sides| sides.map(|side| side as u32));
    let args: Args = &[&y, table, ids, &(NO_WORD as f32), &rows, &width, &places];
    gpu.launch("sequence/embedding", "embedding", LaunchShape::new(grid, block), args)?;
    Ok(y)
}

/// Every place in a batch: the id that stood there, and the gradient that came back to it.
struct Places<'a> {
    ids: &'a Tensor,
    grads: Tensor,
    /// The id whose gradients are left out.
    padding: usize,
    /// The shape of the table.
    rows: usize,
    width: usize,
}

impl Places<'_> {
    fn sum_into_table(&self) -> Result<Tensor> {
        let table = Tensor::zeros(&[self.rows, self.width])?;
        self.ordered_sum(&table, None)?;
        Ok(table)
    }

    fn sum_in_order(&self) -> Result<RowGradient> {
        let places = self.ids.numel();
        let (rows, values) = (Tensor::empty(&[places])?, Tensor::zeros(&[places, self.width])?);
        self.ordered_sum(&values, Some(&rows))?;
        Ok(RowGradient { rows, values })
    }

    /// Sums each id's gradients into the row of that id or, with `owners`, of its first place.
    fn ordered_sum(&self, sums: &Tensor, owners: Option<&Tensor>) -> Result<()> {
        let &Self { ids, ref grads, padding, rows, width } = self;
        let places = ids.numel();
        if let Device::Cuda(gpu) = Device::current() {
            if places > FEW_PLACES {
                return self.sorted_sum(&gpu, sums, owners);
            }
            let block = width.next_multiple_of(32).min(256) as u32;
            let args: Args = &[sums, &owners, grads, ids, &padding, &places, &rows, &width];
            return gpu.launch(
                "sequence/ordered_sum",
                "ordered_sum",
                LaunchShape::new([places as u32, 1, 1], [block, 1, 1]),
                args,
            );
        }
        let (ids, grads, mut sums) = (ids.values()?, grads.values()?, sums.values_mut()?);
        let mut first_places = FxHashMap::default();
        for (place, (&id, grad)) in ids.iter().zip(grads.chunks(width)).enumerate() {
            let id = id as usize;
            if id != padding && id < rows {
                let row =
                    if owners.is_some() { *first_places.entry(id).or_insert(place) } else { id };
                sums[row * width..].iter_mut().zip(grad).for_each(|(sum, grad)| *sum += grad);
            }
        }
        if let Some(owners) = owners {
            let mut owners = owners.values_mut()?;
            owners.fill(-1.0);
            first_places.into_iter().for_each(|(id, place)| owners[place] = id as f32);
        }
        Ok(())
    }

    fn sorted_sum(
        &self,
        gpu: &Rc<Accelerator>,
        sums: &Tensor,
        owners: Option<&Tensor>,
    ) -> Result<()> {
        let &Self { ids, ref grads, padding, rows, width } = self;
        let (file, places) = ("sequence/sorted_sum", ids.numel());
        let counts = Tensor::full_as(&[rows + 1, 2], 0_i64, DType::I32)?;
        let list = || Tensor::empty_as(&[places], DType::I32);
        let (lists, parts) =
            ([list()?, list()?, list()?, list()?], Tensor::empty(&[places, width])?);
        let ([turns, unsorted, sorted, ranks], buckets) =
            (&lists.each_ref().map(AnyType), &AnyType(&counts));
        let for_each_place = |kernel, first: Args| {
            gpu.launch_each(
                file,
                kernel,
                places,
                &[first, &[ids, &padding, &places, &rows]].concat(),
            )
        };
        for_each_place("count_places", &[buckets, turns])?;
        for_each_place("claim_room", &[buckets, turns])?;
        for_each_place("fill_buckets", &[unsorted, buckets, turns])?;
        for_each_place("sort_buckets", &[sorted, ranks, &owners, unsorted, buckets])?;

        let (add, shape) = if width <= NARROW {
            let shape = LaunchShape::covering(places * width.div_ceil(4), 128);
            (gpu.engine_kernel(file, "add_narrow_buckets")?, shape)
        } else {
            let stripes = width.div_ceil(WIDEST_STRIPE);
            let stripe = [("STRIPE", width.div_ceil(stripes).next_multiple_of(64))];
            let grid = [places.div_ceil(4 * SPAN) as u32, stripes as u32, 1];
            (gpu.engine_variant(file, "add_buckets", &stripe)?, LaunchShape::new(grid, [32, 4, 1]))
        };
        for (to, values) in [(Some(&parts), grads), (None, &parts)] {
            let args: Args =
                &[sums, &to, values, sorted, ranks, buckets, ids, &owners.is_some(), &rows, &width];
            gpu.launch_kernel(add, shape, args)?;
        }
        Ok(())
    }

    fn sum_by_hash(&self) -> Result<RowGradient> {
        let Device::Cuda(gpu) = Device::current() else { return self.sum_in_order() };
        let &Self { ids, ref grads, padding, rows, width } = self;
        let (places, count) = (ids.numel(), grads.numel());
        // A table at most half full keeps the searches short.
        let slots = (2 * places.min(rows)).next_power_of_two();
        let (keys, sums) = (Tensor::full(&[slots], -1.0)?, Tensor::zeros(&[slots, width])?);
        let slot_of = Tensor::empty(&[places])?;
        let file = "sequence/hash_sum";
        let args: Args = &[&slot_of, &keys, ids, &padding, &slots, &rows, &places];
        gpu.launch_each(file, "claim_slots", places, args)?;
        gpu.launch_each(file, "group_sum", count, &[&sums, grads, &slot_of, &width, &count])?;
        Ok(RowGradient { rows: keys, values: sums })
    }
}
