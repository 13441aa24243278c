//! Between splits and tensors: `.x` and `.y`, picking examples, and data made at the prompt.

use anyhow::{Context, Result, bail, ensure};

use super::positions;
use super::subsets::change_training;
use crate::data::picture::Picture;
use crate::data::{self, Column, Dataset, MOST_CLASSES, Split, catalogue};
use crate::language::{Call, IntoValue, Library, Value, record};
use crate::tensor::random::{self, Numbers};
use crate::tensor::{DType, Tensor};

pub fn register(library: &mut Library) {
    library.property("x", |split: &Split| tensor(split, 0));
    library.property("y", |split: &Split| tensor(split, 1));
    library.indexer::<Split>(index);
    library.function(
        "examples(x, y?)",
        "A split made from tensors with one row an example. `y` holds labels or targets.",
        "s = examples(randn(50, 2), zeros(50)); s.len",
        |call| examples(call, 0),
    );
    library.function(
        "dataset(x, y?, test_x?, test_y?)",
        "A data set made from tensors, or from two splits as `dataset(train, test)`. If `y` is a \
         vector of whole numbers, they are taken as classes. Without `y`, `train` takes the input for the target.",
        "d = dataset(randn(4, 2), [0, 1, 1, 0]); d.classes",
        from_parts,
    );
    library.function(
        "shuffled(data)",
        "A split in a random order, or a data set with its training split in one. \
         `train` does this by itself for every epoch.",
        "shuffled(dataset(\"mnist\").test)[0..5].y",
        |call| {
            change_training(call, |split| {
                let mut rows: Vec<usize> = (0..split.len).collect();
                Numbers::new(random::next_key()).shuffle(&mut rows);
                Ok(split.select(&rows))
            })
        },
    );
    library
        .function(
            "load_image(path, like?)",
            "Reads a PNG or JPEG as a tensor `[1, channels, height, width]`. Given a data set, it \
             makes the picture look like that set's: their size and colours, and for digits, light \
             on dark and centred.",
            "x = load_image(\"seven.png\", dataset(\"mnist\"))",
            |call| load_image(call, 0),
        )
        .untested();
}

/// The picture named by argument `first`, fitted to the data in the next argument if there is one.
pub fn load_image(call: &Call, first: usize) -> Result<Tensor> {
    let picture = Picture::open(&call.interpreter.input_path(&call.get::<String>(first)?)?)?;
    match call.optional::<Split>(first + 1)? {
        Some(like) => picture.like(column(&like, 0)?)?.to_tensor(),
        None => picture.into_column().to_tensor(),
    }
}

fn column(split: &Split, index: usize) -> Result<&Column> {
    ensure!(
        !split.columns.is_empty(),
        "this split is empty\nhelp: hold_out(d, 0.1) makes a validation split"
    );
    split.columns.get(index).context("these examples have no labels")
}

/// Labels and the ids of words are `i64`, and all else is `f32`.
fn tensor(split: &Split, index: usize) -> Result<Tensor> {
    let column = column(split, index)?;
    let are_labels = || column.class_count().is_some_and(|count| count <= MOST_CLASSES);
    let is_whole = split.holds_ids
        || index < split.texts.len()
        || (index == 1 && column.shape.is_empty() && are_labels());
    column.to_tensor()?.cast(if is_whole { DType::I64 } else { DType::F32 })
}

fn examples(call: &Call, first: usize) -> Result<Split> {
    let mut columns = vec![Column::from_tensor(&call.get(first)?)?];
    if let Some(targets) = call.optional(first + 1)? {
        columns.push(Column::from_tensor(&targets)?);
    }
    Split::new(columns)
}

fn from_parts(call: &Call) -> Result<Dataset> {
    if let [Ok(wanted), Ok(stand_in)] = [0, 1].map(|index| call.get::<String>(index)) {
        // A slip in a name must not quietly give another set.
        let name = if data::is_here(&wanted) || catalogue::find(&wanted).is_none() {
            wanted
        } else {
            stand_in
        };
        return data::load(&name);
    }
    let (train, test) = match call.values().len() {
        1 | 2 if call.is::<Split>(0) => (call.get(0)?, call.get_or(1, Split::default())?),
        1 | 2 => (examples(call, 0)?, Split::default()),
        _ => (examples(call, 0)?, examples(call, 2)?),
    };
    let shapes = |split: &Split| split.columns.iter().map(Column::shown_shape).collect::<Vec<_>>();
    ensure!(
        test.len == 0 || shapes(&train) == shapes(&test),
        "a training example has the shapes {:?}, but a test example has {:?}",
        shapes(&train),
        shapes(&test)
    );
    let mut dataset = Dataset { name: "data".into(), train, test, ..Dataset::default() };
    dataset.number_classes();
    Ok(dataset)
}

fn index(call: &Call) -> Result<Value> {
    let (split, index) = (call.get::<Split>(0)?, call.get::<Value>(1)?);
    let len = split.len as i64;
    let row = |row: i64| {
        ensure!((-len..len).contains(&row), "there is no example {row}: the split has {len}");
        Ok(row.rem_euclid(len) as usize)
    };
    let rows = if let Some(rows) = positions(&index, split.len, call.interpreter)? {
        rows
    } else if let Some(mask) = call.get::<Tensor>(1).ok().filter(|x| x.dtype() == DType::Bool) {
        let shape = mask.shape();
        ensure!(shape == [split.len], "a mask of shape {shape:?} does not fit {len} examples");
        mask.nonzero()?.numbers()?.map(|row| row.to_f64() as usize).collect()
    } else if let Ok(rows) = call.get::<Vec<i64>>(1) {
        rows.into_iter().map(row).collect::<Result<_>>()?
    } else if let Ok(single) = call.get::<i64>(1) {
        let one = split.select(&[row(single)?]);
        let field = |(name, index): (&'static str, usize)| {
            Ok((name, tensor(&one, index)?.select(0, 0)?.into_value()))
        };
        return Ok(record(
            ["x", "y"]
                .into_iter()
                .zip(0..one.columns.len())
                .map(field)
                .collect::<Result<Vec<_>>>()?,
        ));
    } else {
        bail!(
            "a split is indexed by a number, a range such as 0..100, an array of numbers or a mask"
        );
    };
    Ok(split.select(&rows).into_value())
}

#[cfg(test)]
mod tests {
    use crate::library::testing::{error, output};

    const FIVE: &str = "d = dataset(arange(10).reshape(5, 2), [0, 2, 1, 0, 2]);";

    #[test]
    fn examples_are_picked_by_number_range_and_list() {
        let picks = [
            "d.classes.len",
            "d.train[-1].x.sum().item()",
            "d.train[3..9].len",
            "d.train[::2].len",
            "d.train[[1, 1]].y.sum().item()",
        ];
        assert_eq!(output(&[&[FIVE], &picks[..]].concat()), "3\n17.0\n2\n3\n4.0");
    }

    #[test]
    fn mistakes_are_explained() {
        assert!(error(&format!("{FIVE} d.train[5]")).contains("no example 5"));
        assert!(error(&format!("{FIVE} d.validation.x")).contains("hold_out"));
        assert!(error("dataset(zeros(3, 2), zeros(4))").contains("3 inputs but 4 labels"));
    }
}
