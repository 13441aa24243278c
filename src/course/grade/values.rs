//! Compares what an answer gave with what it should have, and names the first difference.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::finding::{DIGITS, Number, Shortfall};
use crate::course::expressions::significant;
use crate::language::{Interpreter, Value};
use crate::report::{Grid, index_at};
use crate::tensor::{DType, Tensor};

const DEEPEST: usize = 16;
/// Stands for an element that was never written.
const UNWRITTEN: &str = "?";

/// A script value, copied out so that nothing can change it.
#[derive(Clone, Debug)]
pub enum Graded {
    Numbers(Numbers),
    List(Vec<Graded>),
    Map(BTreeMap<String, Graded>),
    /// Anything else, as it prints.
    Other(String),
}

#[derive(Clone, Debug)]
pub struct Numbers {
    shape: Vec<usize>,
    /// `None` where nothing was ever written.
    values: Vec<Option<f64>>,
    /// Integers have no rounding to forgive.
    exact: bool,
}

impl Numbers {
    /// Whether it is an output that has yet to be filled.
    pub fn is_unwritten(&self) -> bool {
        self.values.iter().all(Option::is_none)
    }

    fn cell(&self, at: usize) -> String {
        self.values[at].map_or(UNWRITTEN.to_owned(), |value| significant(value, DIGITS))
    }

    /// `name = ...`, if it is small. Of a large one, it is some `rows` around `place`, which is a
    /// position in something of the same shape.
    pub fn shown(
        &self,
        name: &str,
        place: Option<(&[usize], usize)>,
        rows: usize,
    ) -> Option<String> {
        let cell = |at| self.cell(at);
        let grid = Grid::new(&self.shape, &cell);
        match place.filter(|(shape, _)| *shape == self.shape) {
            Some((_, focus)) => Some(grid.within(rows).named(name, focus)),
            None => grid.is_small().then(|| grid.named(name, 0)),
        }
    }
}

/// The first way in which a value differs from the right one.
pub struct Mismatch<'a> {
    pub finding: Shortfall,
    /// The answer's numbers and the right ones.
    sides: Option<(&'a Numbers, &'a Numbers)>,
    /// The positions at which they differ, unless their shapes do.
    wrong: Vec<usize>,
}

impl Mismatch<'_> {
    /// The shape of the numbers, and the position of the first wrong one.
    pub fn place(&self) -> Option<(&[usize], usize)> {
        Some((&self.sides?.0.shape, *self.wrong.first()?))
    }

    /// That position, and the right value there.
    pub fn first_wrong(&self) -> Option<(usize, String)> {
        let first = *self.wrong.first()?;
        Some((first, self.sides?.1.cell(first)))
    }

    /// Some `rows` of both sides, unless the message has said all that there is to them.
    pub fn picture(&self, rows: usize) -> Option<String> {
        let (got, wanted) = self.sides?;
        let Some((shape, first)) = self.place() else {
            let sides = [got.shown("yours", None, rows)?, wanted.shown("expected", None, rows)?];
            return Some(sides.join("\n"));
        };
        let (yours, expected) = (|at| got.cell(at), |at| wanted.cell(at));
        let is_wrong = |at| self.wrong.binary_search(&at).is_ok();
        let yours = Grid::new(shape, &yours).within(rows);
        (!shape.is_empty()).then(|| yours.beside("yours", &expected, first, &is_wrong))
    }
}

impl Graded {
    pub fn read(interpreter: &Interpreter, value: &Value) -> Result<Self> {
        Self::read_nested(interpreter, value, 0)
    }

    fn read_nested(interpreter: &Interpreter, value: &Value, depth: usize) -> Result<Self> {
        ensure!(depth < DEEPEST, "the value is nested too deeply to compare");
        let inner = |value| Self::read_nested(interpreter, value, depth + 1);
        let numbers = |shape: &[usize], values, exact| {
            Self::Numbers(Numbers { shape: shape.to_vec(), values, exact })
        };
        Ok(if let Some(tensor) = value.read_lock::<Tensor>() {
            // A complex number is a last axis of two.
            let real = match tensor.dtype() {
                DType::Complex => Tensor::stack(&tensor.parts()?, -1)?,
                _ => tensor.clone(),
            };
            let (content, dtype) = (real.content()?, real.dtype());
            let written = content.bytes.chunks(dtype.size()).enumerate().map(|(at, bytes)| {
                (!content.unset.touches(at, dtype.size())).then(|| dtype.decode(bytes).to_f64())
            });
            numbers(real.shape(), written.collect(), dtype.is_exact())
        } else if let Ok(number) = value.as_float().or(value.as_int().map(|whole| whole as f64)) {
            numbers(&[], vec![Some(number)], false)
        } else if let Ok(items) = value.as_array_ref() {
            Self::list(items.iter().map(inner).collect::<Result<_>>()?)
        } else if let Ok(map) = value.as_map_ref() {
            let field = |(key, value): (&_, _)| {
                Ok((format!("{key}"), Self::read_nested(interpreter, value, depth + 1)?))
            };
            Self::Map(map.iter().map(field).collect::<Result<_>>()?)
        } else if value.is_unit() {
            Self::Other("nothing".to_owned())
        } else if value.is_string() || value.is_char() {
            Self::Other(format!("{:?}", interpreter.text(value)?))
        } else {
            Self::Other(interpreter.text(value)?)
        })
    }

    /// An array of numbers, or of equal rows of them, is as good as a tensor.
    fn list(items: Vec<Self>) -> Self {
        let rows: Vec<&Numbers> = items
            .iter()
            .filter_map(|item| if let Self::Numbers(row) = item { Some(row) } else { None })
            .collect();
        match rows.first() {
            Some(first)
                if rows.len() == items.len() && rows.iter().all(|row| row.shape == first.shape) =>
            {
                Self::Numbers(Numbers {
                    shape: [&[rows.len()], &first.shape[..]].concat(),
                    values: rows.iter().flat_map(|row| row.values.iter().copied()).collect(),
                    exact: rows.iter().all(|row| row.exact),
                })
            }
            _ => Self::List(items),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Numbers(numbers) if numbers.shape.is_empty() => numbers.cell(0),
            Self::Numbers(numbers) => format!("numbers of shape {:?}", numbers.shape),
            Self::List(items) => format!("an array of {} items", items.len()),
            Self::Map(map) => format!("a map of {:?}", Vec::from_iter(map.keys())),
            Self::Other(text) => text.clone(),
        }
    }
}

/// NaN is close to nothing, not even itself.
pub fn is_close(got: f64, wanted: f64, tolerance: f64) -> bool {
    got == wanted || wanted.is_finite() && (got - wanted).abs() <= tolerance * (1.0 + wanted.abs())
}

pub struct Comparison {
    pub tolerance: f64,
    /// Whether shapes are ignored, as a kernel ignores them.
    pub flat: bool,
    /// Whether one NaN is as good as another, as it is between two wrong answers.
    pub equal_nan: bool,
}

impl Comparison {
    pub fn difference<'a>(
        &self,
        name: &str,
        got: &'a Graded,
        wanted: &'a Graded,
    ) -> Option<Mismatch<'a>> {
        match (got, wanted) {
            (Graded::Numbers(got), Graded::Numbers(wanted)) => {
                self.between_numbers(name, got, wanted)
            }
            (Graded::List(got), Graded::List(wanted)) if got.len() == wanted.len() => {
                let mut pairs = got.iter().zip(wanted).enumerate();
                pairs.find_map(|(at, (got, wanted))| {
                    self.difference(&format!("{name}[{at}]"), got, wanted)
                })
            }
            (Graded::Map(got), Graded::Map(wanted))
                if wanted.keys().all(|key| got.contains_key(key)) =>
            {
                wanted.iter().find_map(|(key, wanted)| {
                    self.difference(&format!("{name}.{key}"), &got[key], wanted)
                })
            }
            (Graded::Other(got), Graded::Other(wanted)) if got == wanted => None,
            _ => {
                let (name, got, wanted) = (name.to_owned(), got.describe(), wanted.describe());
                let finding = Shortfall::WrongResult { name, got, wanted };
                Some(Mismatch { finding, sides: None, wrong: Vec::new() })
            }
        }
    }

    fn between_numbers<'a>(
        &self,
        name: &str,
        got: &'a Numbers,
        wanted: &'a Numbers,
    ) -> Option<Mismatch<'a>> {
        let (name, elements, sides) = (name.to_owned(), wanted.values.len(), Some((got, wanted)));
        let is_as_good = got.values.len() == elements && (self.flat || elements == 1);
        if got.shape != wanted.shape && !is_as_good {
            let (got, wanted) = (got.shape.clone(), wanted.shape.clone());
            let finding = Shortfall::WrongShape { name, got, wanted };
            return Some(Mismatch { finding, sides, wrong: Vec::new() });
        }
        let tolerance = if got.exact { 0.0 } else { self.tolerance };
        let is_wrong = |&at: &usize| match (got.values[at], wanted.values[at]) {
            (Some(got), Some(wanted)) if got.is_nan() && wanted.is_nan() => !self.equal_nan,
            (Some(got), Some(wanted)) => !is_close(got, wanted, tolerance),
            (got, wanted) => got.is_some() != wanted.is_some(),
        };
        let positions = Vec::from_iter((0..elements).filter(is_wrong));
        let first = *positions.first()?;
        let (index, wrong) = (index_at(first, &got.shape), positions.len());
        let finding = match (got.values[first].map(Number), wanted.values[first].map(Number)) {
            (Some(got), Some(wanted)) => {
                Shortfall::WrongValue { name, index, got, wanted, wrong, elements }
            }
            (None, Some(wanted)) => {
                Shortfall::NeverWritten { name, index, wanted, wrong, elements }
            }
            _ => Shortfall::Overwritten { name, index, wrong, elements },
        };
        Some(Mismatch { finding, sides, wrong: positions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::testing;
    use crate::report::Finding;

    fn difference(got: &str, wanted: &str) -> String {
        let (interpreter, _) = testing::interpreter();
        let read =
            |text| Graded::read(&interpreter, &interpreter.eval("test", text).unwrap()).unwrap();
        let (got, wanted) = (read(got), read(wanted));
        let found = Comparison { tolerance: 1e-4, flat: false, equal_nan: false }
            .difference("y", &got, &wanted);
        found.map(|found| found.finding.diagnostic().message).unwrap_or_default()
    }

    #[test]
    fn equivalent_values_match() {
        assert_eq!(difference("[1, 1.00001]", "ones(2)"), "");
        assert_eq!(difference("ones(1, 1)", "1"), "");
        assert_eq!(difference("#{a: [true, \"x\"], b: 2}", "#{a: [true, \"x\"]}"), "");
    }

    #[test]
    fn the_first_difference_is_named() {
        assert_eq!(
            difference("[[1, 1], [1.5, 7]]", "ones(2, 2)"),
            "y[1, 0] is 1.5, but should be 1"
        );
        assert_eq!(difference("ones(3)", "ones(3, 1)"), "y has shape [3], but should have [3, 1]");
        assert_eq!(difference("unset(2)", "ones(2)"), "y[0] was never written, but should be 1");
        assert_eq!(difference("#{a: ()}", "#{a: 2}"), "y.a is nothing, but should be 2");
    }

    #[test]
    fn nan_never_matches() {
        assert_eq!(difference("0.0 / 0.0", "0.0 / 0.0"), "y is NaN, but should be NaN");
        assert_eq!(difference("1", "1.0 / 0.0"), "y is 1, but should be inf");
    }
}
