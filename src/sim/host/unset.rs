//! Unset values on the host. Arithmetic passes them on, and the first place that computed with one
//! is reported if the result reaches a branch, an address or the library.

use super::stack::Value;
use super::{Host, Run, Stop};
use crate::sim::bytecode::address;
use crate::sim::finding::{Uninitialized, reached};
use crate::sim::memory::{self, Mark, SET};

impl Host<'_> {
    /// The result of arithmetic, which is unset if an operand is.
    #[inline(always)]
    pub(super) fn computed<const N: usize>(&mut self, bits: u64, operands: [Value; N]) -> Value {
        if operands.iter().all(|operand| operand.unset == 0) {
            return Value::set(bits);
        }
        Value { bits, unset: self.mark_result(&operands).into() }
    }

    #[cold]
    fn mark_result(&mut self, operands: &[Value]) -> Mark {
        let unset = || operands.iter().copied().filter(|operand| operand.unset != 0);
        if let Some(result) = unset().find(|operand| memory::is_result(operand.mark())) {
            return result.mark();
        }
        let (site, Some(operand)) = (self.site(), unset().next()) else { return SET };
        // Wording a finding is slow, so that is done again only for a value of another origin.
        if self.suspects.insert(site, operand.mark()) == Some(operand.mark()) {
            return self.memory.origins.mark_result(site);
        }
        let finding = self.scene().explain(self.uninitialized(operand));
        let mark = self.memory.origins.mark_result(site);
        self.memory.origins.keep_finding(site, finding);
        mark
    }

    fn uninitialized(&self, value: Value) -> Uninitialized {
        let read = self.stack.load_of(value).map(|load| {
            (self.subject(load.address, load.size as u64, load.site), address::offset(load.address))
        });
        Uninitialized::new(self.instr(), read, self.memory.origins.get(value.mark()))
    }

    /// Stops at an unset value that decides something here.
    #[cold]
    pub(super) fn unset(&mut self, value: Value) -> Box<Stop> {
        let Some((_, Some(finding))) = self.memory.origins.result(value.mark()) else {
            return self.stop(self.uninitialized(value));
        };
        self.keep(reached(finding, self.program, self.site()));
        Box::new(Stop::Reported)
    }

    /// Reads bytes that may be unset, as a struct's padding is, but not computed from such.
    pub(super) fn read_for_file(&mut self, address: u64, bytes: u64) -> Run<Vec<u8>> {
        let read = self.read_as_is(address, bytes)?;
        match read.all_marks().iter().copied().find(|&mark| memory::is_result(mark)) {
            Some(mark) => Err(self.unset(Value { bits: 0, unset: mark.into() })),
            None => Ok(read.data.into_vec()),
        }
    }
}
