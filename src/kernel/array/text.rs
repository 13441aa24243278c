//! How an array prints.

use std::fmt;

use super::{Array, Dtype};
use crate::sim::Scalar;

/// An axis longer than this shows only its ends.
const LONGEST_AXIS: usize = 16;
const ENDS: usize = 3;
const OPENING: &str = "array(";

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{OPENING}{}, \"{}\")", self.nested(0, 0), self.dtype)
    }
}

impl Array {
    /// The part that starts at element `first` and spans the axes from `axis` on.
    fn nested(&self, first: usize, axis: usize) -> String {
        let Some(&length) = self.shape.get(axis) else { return self.element_text(first) };
        let stride: usize = self.shape[axis + 1..].iter().product();
        let item = |position| self.nested(first + position * stride, axis + 1);
        let items: Vec<String> = if length <= LONGEST_AXIS {
            (0..length).map(item).collect()
        } else {
            let (head, tail) = ((0..ENDS).map(item), (length - ENDS..length).map(item));
            head.chain(["...".into()]).chain(tail).collect()
        };
        let separator = match axis + 1 == self.shape.len() {
            true => ", ".into(),
            false => format!(",\n{}", " ".repeat(OPENING.len() + axis + 1)),
        };
        format!("[{}]", items.join(&separator))
    }

    fn element_text(&self, index: usize) -> String {
        match (self.dtype, &self.element(index)[..]) {
            _ if self.is_unset(index) => "?".into(),
            (_, &[real, imaginary]) => format!("{:?}{:+?}i", real as f32, imaginary as f32),
            (Dtype::Real(Scalar::F64), numbers) => format!("{:?}", numbers[0]),
            (dtype, numbers) if dtype.scalar().is_float() => format!("{:?}", numbers[0] as f32),
            (_, numbers) => numbers[0].to_string(),
        }
    }
}
