//! Choosing which of a loop's values to store, and which to work out again when they are needed.

use std::rc::Rc;

use super::{Group, Node};
use crate::tensor::fusion::axes::AxisSet;
use crate::tensor::fusion::pending;
use crate::tensor::fusion::recipe::Op;

impl Group {
    /// Which nodes to store, besides `root`.
    ///
    /// A value that something else holds can be worked out again from what the loop reads. It is
    /// stored if that would mean reading half as much again as its own size. So a sum of two arrays
    /// is, and a function of one is not, unless it is costly. A reduction is small, and is stored if it can be needed.
    pub(super) fn choose_stored(&self, root: Option<usize>) -> Vec<bool> {
        let mut uses = vec![0; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.inputs).for_each(|&input| uses[input] += 1);
        self.totals.iter().for_each(|total| uses[total.2] += 1);
        let can_store = |node: &Node, idle: AxisSet| {
            node.recipe.as_ref().is_some_and(|recipe| {
                self.axes.idle(&node.array.access) == idle
                    && self.axes.covers(&node.array.access, recipe.count())
            })
        };
        let folds = |node: &Node| {
            node.recipe.as_ref().is_some_and(|recipe| matches!(recipe.op, Op::Reduce { .. }))
        };

        // For each node, the large arrays that it would be worked out from, one bit each.
        let (mut stored, mut behind, mut sizes) = (Vec::new(), Vec::<u128>::new(), Vec::new());
        for (index, node) in self.nodes.iter().enumerate() {
            let mut arrays = node.inputs.iter().fold(0, |all, &input| all | behind[input]);
            let bytes = || (0..sizes.len()).filter(|k| arrays >> k & 1 == 1).map(|k| sizes[k]);
            let is_stored = root == Some(index)
                || arrays != 0
                    && pending::holders(&node.array.storage) > uses[index] + 1
                    && (2 * bytes().sum::<usize>() >= 3 * node.array.dtype.size()
                        || self.is_folded_elsewhere(node))
                    && can_store(node, 0);
            let is_read = node.recipe.is_none() && self.axes.idle(&node.array.access) == 0;
            if folds(node) {
                arrays = 0;
            } else if (is_stored || is_read) && sizes.len() < 128 {
                arrays = 1 << sizes.len();
                sizes.push(node.array.dtype.size());
            }
            stored.push(is_stored);
            behind.push(arrays);
        }

        let mut is_needed = vec![false; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            is_needed[index] |= Rc::strong_count(&node.array.storage) > uses[index] + 1;
            if is_needed[index] && folds(node) && can_store(node, self.columns.unwrap_or(0)) {
                stored[index] = true;
            }
            if is_needed[index] && !stored[index] {
                node.inputs.iter().for_each(|&input| is_needed[input] = true);
            }
        }
        stored
    }

    /// Whether a node is costly, and a reduction outside this loop would have to work it out again.
    fn is_folded_elsewhere(&self, node: &Node) -> bool {
        let own = self.nodes.iter().map(|node| &node.array.storage);
        let own = own.chain(self.totals.iter().map(|total| &total.0));
        let reductions = pending::reductions_of_costly(&node.array.storage);
        reductions.iter().any(|(other, _)| !own.clone().any(|own| Rc::ptr_eq(own, other)))
    }
}
