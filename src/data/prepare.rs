//! New splits and sets from old ones: subsets, held-out parts and standardised inputs.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::{Column, Dataset, Split};

impl Split {
    /// Each example's class. Empty if the split has no single number an example to go by.
    pub fn labels(&self) -> Vec<usize> {
        let column = self.columns.get(1).filter(|column| column.shape.is_empty());
        let labels = column.map(|column| column.gather(0..self.len)).unwrap_or_default();
        labels.into_iter().map(|label| label as usize).collect()
    }

    /// Four examples out of five, and the fifth. Counting by class keeps the classes' proportions.
    pub(super) fn every_fifth(&self, by_class: bool) -> (Self, Self) {
        let classes = if by_class { self.labels() } else { vec![0; self.len] };
        let ranks = ranks_within(&classes);
        let (mut held, mut kept): (Vec<usize>, Vec<usize>) =
            (0..self.len).partition(|&row| ranks[row] % 5 == 4);
        if held.is_empty() && kept.len() > 1 {
            held.extend(kept.pop());
        }
        (self.select(&kept), self.select(&held))
    }

    /// `count` examples, with the classes as evenly represented as they can be.
    pub fn balanced(&self, count: usize) -> Self {
        let labels = self.labels();
        let mut rows: Vec<usize> = (0..self.len).collect();
        if !labels.is_empty() {
            let ranks = ranks_within(&labels);
            rows.sort_by_key(|&row| ranks[row]);
        }
        rows.truncate(count);
        rows.sort_unstable();
        self.select(&rows)
    }

    /// All but `count` examples, and those. They are spread evenly, in case the split is sorted.
    pub fn hold_out(&self, count: usize) -> Result<(Self, Self)> {
        let len = self.len;
        ensure!(
            (1..len).contains(&count),
            "cannot hold out {count} of {len} examples: both parts need at least one"
        );
        let is_held = |&row: &usize| (row + 1) * count / len > row * count / len;
        let (held, kept): (Vec<usize>, Vec<usize>) = (0..len).partition(is_held);
        Ok((self.select(&kept), self.select(&held)))
    }
}

impl Dataset {
    /// Shifts and scales each input to mean 0 and deviation 1, going by the training examples
    /// alone.
    pub fn standardized(&self) -> Result<Self> {
        let inputs = self.train.columns.first().filter(|inputs| inputs.shape.len() == 1);
        let Some(inputs) = inputs.filter(|_| self.train.len > 0 && self.vocabularies.is_empty())
        else {
            anyhow::bail!(
                "only a table of numbers can be standardised, and `{}` is not one",
                self.name
            );
        };
        let (width, values) = (inputs.row_len(), inputs.gather(0..self.train.len));
        let moments = |feature: usize| {
            let column =
                || values.iter().skip(feature).step_by(width).map(|&value| f64::from(value));
            let mean = column().sum::<f64>() / self.train.len as f64;
            let variance =
                column().map(|value| (value - mean).powi(2)).sum::<f64>() / self.train.len as f64;
            (mean as f32, if variance > 0.0 { variance.sqrt() as f32 } else { 1.0 })
        };
        let moments: Vec<(f32, f32)> = (0..width).map(moments).collect();
        let mut result = self.clone();
        for split in [&mut result.train, &mut result.validation, &mut result.test] {
            let Some(inputs) = split.columns.first_mut() else { continue };
            let values = inputs.gather(0..split.len).into_iter().zip(moments.iter().cycle());
            let values: Vec<f32> =
                values.map(|(value, (mean, deviation))| (value - mean) / deviation).collect();
            *inputs = Column::floats(&[width], values);
        }
        Ok(result)
    }
}

/// For each example, how many of its class come before it.
fn ranks_within(classes: &[usize]) -> Vec<usize> {
    let mut seen: FxHashMap<usize, usize> = FxHashMap::default();
    let rank = |&class: &usize| {
        let count = seen.entry(class).or_default();
        *count += 1;
        *count - 1
    };
    classes.iter().map(rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Input `i` is the number `i`. The first fifteen are of class 0 and the other five of class 1.
    fn sorted_by_class() -> Split {
        let inputs: Vec<f32> = (0..20).map(|row| row as f32).collect();
        Split::new(vec![Column::floats(&[1], inputs), Column::labels((0..20).map(|row| row / 15))])
            .unwrap()
    }

    fn inputs(split: &Split) -> Vec<f32> {
        split.columns[0].gather(0..split.len)
    }

    #[test]
    fn parts_of_a_sorted_split_have_every_class() -> Result<()> {
        let split = sorted_by_class();
        assert_eq!(inputs(&split.every_fifth(true).1), [4.0, 9.0, 14.0, 19.0]);
        assert_eq!(inputs(&split.balanced(4)), [0.0, 1.0, 15.0, 16.0]);
        let (kept, held) = split.hold_out(2)?;
        assert_eq!((kept.len, inputs(&held), held.labels()), (18, vec![9.0, 19.0], vec![0, 1]));
        assert!(split.hold_out(20).is_err());
        Ok(())
    }

    #[test]
    fn standardising_goes_by_the_training_examples() -> Result<()> {
        let split = sorted_by_class();
        let dataset = Dataset {
            train: split.select(&[0, 4]),
            test: split.select(&[6]),
            ..Dataset::default()
        };
        let standard = dataset.standardized()?;
        assert_eq!((inputs(&standard.train), inputs(&standard.test)), (vec![-1.0, 1.0], vec![2.0]));
        Ok(())
    }
}
