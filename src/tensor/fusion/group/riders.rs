//! Sums down columns, such as a bias's gradient, that join a loop over the same values.

use std::rc::Rc;

use super::{Group, MOST_HELD_COLUMNS, Node, Stop, check_inputs};
use crate::tensor::fusion::axes::{Access, AxisSet, Obstacle};
use crate::tensor::fusion::pending::{self, Rider};
use crate::tensor::fusion::recipe::{Op, Recipe};
use crate::tensor::storage::Storage;

impl Group {
    /// The innermost axes that make up a row of `length`, if some do or could after a split.
    fn innermost(&self, length: usize) -> Result<AxisSet, Obstacle> {
        let mut left = length as u32;
        for (axis, &size) in self.axes.sizes().iter().enumerate() {
            match left {
                _ if left == size => return Ok((2 << axis) - 1),
                _ if left.is_multiple_of(size) => left /= size,
                _ if size.is_multiple_of(left) && !self.axes.is_full() => {
                    return Err(Obstacle::Split(axis, left));
                }
                _ => break,
            }
        }
        Err(Obstacle::Misfit)
    }

    /// If the loop meets all the values whose columns `sum` folds, perhaps transposed: their node,
    /// and the axes that run along their rows.
    fn met_as_matrix(&self, sum: &Recipe) -> Option<(usize, AxisSet)> {
        let ([rows, columns], input) = (pending::matrix_of(sum)?, &sum.inputs[0]);
        let node = self.nodes.iter().position(|Node { array, .. }| {
            Rc::ptr_eq(&array.storage, &input.storage)
                && (array.dtype, input.access.offset) == (input.dtype, 0)
                && self.axes.idle(&array.access) == 0
                && self.axes.covers(&array.access, rows * columns)
        })?;
        let strides = self.nodes[node].array.access.strides;
        let along = self.axes.members(self.axes.all()).filter(|&a| (strides[a] as usize) < columns);
        let set = along.map(|axis| 1 << axis).sum();
        // Totals lie in the order of the loop's axes.
        let in_order = self.axes.numbering(set, 1).strides;
        let fits = self.axes.members(set).all(|axis| strides[axis] == in_order[axis]);
        (fits && self.axes.count(set) == columns).then_some((node, set))
    }

    /// The waiting sums of values that this loop meets anyway.
    pub(super) fn find_riders(&self, own: &Rc<Storage>, recipe: &Recipe) -> Vec<Rider> {
        let count = self.axes.count(self.axes.all());
        let mut length = self.columns.map(|columns| self.axes.count(columns));
        pending::take_riders(|storage, sum| {
            let Some([rows, columns]) = pending::matrix_of(sum) else { return false };
            let theirs = self
                .met_as_matrix(sum)
                .map(|met| met.1)
                .map_or_else(|| self.innermost(columns), Ok);
            let lines_up = match (theirs, self.columns) {
                (Err(Obstacle::Misfit), _) | (Err(_), Some(_)) => false,
                (Ok(theirs), Some(ours)) => theirs == ours && columns <= MOST_HELD_COLUMNS,
                (_, None) => true,
            };
            lines_up
                && rows * columns == count
                && !Rc::ptr_eq(storage, own)
                && sum.device.name() == recipe.device.name()
                && sum.shares_a_source(recipe, count)
                && *length.get_or_insert(columns) == columns
        })
    }

    pub(super) fn take_along(&mut self, rider: &Rider) -> Result<(), Stop> {
        let Some(sum) = rider.recipe() else { return Ok(()) };
        let Op::Reduce { how, .. } = sum.op else { return Ok(()) };
        let met = self.met_as_matrix(&sum);
        match met.map_or_else(|| self.innermost(sum.count()), |(_, columns)| Ok(columns)) {
            Ok(columns) if self.columns.is_none_or(|own| own == columns) => {
                (self.columns, self.has_totals) = (Some(columns), true);
            }
            Err(Obstacle::Split(axis, inner)) => return Err(self.split(axis, inner)),
            // It stays pending, like any other recipe.
            _ => return Ok(()),
        }
        check_inputs(&sum)?;
        let (input, all) = (&sum.inputs[0], self.axes.numbering(self.axes.all(), 1));
        let node = match met {
            Some((node, _)) => node,
            None => self.visit(input, Access { offset: input.access.offset, ..all })?,
        };
        self.totals.push((rider.clone(), how, node));
        Ok(())
    }
}
