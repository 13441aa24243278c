//! The parts of the C library that cannot be written in C.

use std::time::SystemTime;

use super::random::Random;
use super::stack::Value;
use super::{Host, Run, Stop, failed, scan};
use crate::report::{Diagnostic, Kind};
use crate::sim::bytecode::{Builtin, Scalar};
use crate::sim::explain::{Fault, Point, names};
use crate::sim::memory::{self, Identity, ObjectId, OriginKind, SET, Space};
use crate::sim::outcome::AccessKind;
use crate::system::interrupt;

/// A request for this much would fail on a real machine too, so it fails in the ordinary way.
const ABSURD_BYTES: u64 = 1 << 37;
/// About how many instructions a call to the library is worth.
const CALL_STEPS: u64 = 20;

/// The arguments of a call. One that is missing reads as 0.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub &'a [u64]);

impl Args<'_> {
    pub fn first<const N: usize>(&self) -> [u64; N] {
        std::array::from_fn(|index| self.0.get(index).copied().unwrap_or(0))
    }

    pub fn after(&self, count: usize) -> &[u64] {
        self.0.get(count..).unwrap_or_default()
    }
}

impl Host<'_> {
    pub(super) fn builtin(&mut self, function: Builtin, args: &[u64]) -> Run<u64> {
        self.budget.charge(CALL_STEPS);
        let args = Args(args);
        let [a, b, c] = args.first();
        Ok(match function {
            Builtin::Malloc => self.allocate(a, Space::Host, true)?,
            Builtin::Calloc => self.allocate(a.saturating_mul(b), Space::Host, false)?,
            Builtin::Realloc => self.reallocate(a, b)?,
            Builtin::Free => self.free(a).map(|()| 0)?,
            Builtin::Memcpy | Builtin::Memmove => self.copy(a, b, c).map(|()| a)?,
            Builtin::Memset if c == 0 => a,
            Builtin::Memset => {
                self.budget.charge(c / 16);
                let (store, range) = self.reach(a, c, AccessKind::Write)?;
                store.fill(range, b as u8);
                a
            }
            Builtin::Memcmp => {
                let (left, right) = (self.read(a, c)?, self.read(b, c)?);
                let mut differences =
                    left.iter().zip(right).map(|(&x, y)| i64::from(x) - i64::from(y));
                differences.find(|&difference| difference != 0).unwrap_or(0) as u64
            }
            Builtin::Strlen => self.read_text(a, usize::MAX)?.len() as u64,
            Builtin::Strtod | Builtin::Strtoll | Builtin::Strtoull => {
                let text = self.read_text(a, scan::LONGEST_NUMBER)?;
                let (value, length) = match function {
                    Builtin::Strtod => {
                        scan::float(&text).map(|(value, length)| (value.to_bits(), length))
                    }
                    _ => scan::integer(&text, c as u32, function == Builtin::Strtoll),
                }
                .unwrap_or_default();
                if b != 0 {
                    self.store(Scalar::U64, b, Value::set(a + length as u64))?;
                }
                value
            }
            Builtin::Rand => self.random.next().into(),
            Builtin::Srand => {
                self.random = Random::new(a as u32);
                0
            }
            Builtin::Time => {
                let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
                if a != 0 {
                    self.store(Scalar::I64, a, Value::set(seconds))?;
                }
                seconds
            }
            Builtin::Clock => self.nanoseconds() / 1000,
            Builtin::Nanoseconds => self.nanoseconds(),
            Builtin::Exit => return Err(Stop::Exit(a as i32).into()),
            _ => match self.stdio(function, args)? {
                // Ctrl-C may have come while it waited for input.
                Some(result) => interrupt::check().map(|()| result).map_err(failed)?,
                None => self.cuda(function, args)?,
            },
        })
    }

    fn nanoseconds(&mut self) -> u64 {
        self.ending.read_clock = true;
        self.started.elapsed().as_nanos() as u64
    }

    /// Gives 0 for a size that no machine has.
    pub(super) fn allocate(&mut self, bytes: u64, space: Space, is_unset: bool) -> Run<u64> {
        if bytes >= ABSURD_BYTES {
            return Ok(0);
        }
        let (program, site) = (self.program, self.site());
        let kind =
            if space == Space::Device { OriginKind::DeviceMemory } else { OriginKind::HostMemory };
        let mark = if is_unset {
            self.mark(kind, program.span(site), || names::allocated(program, site))
        } else {
            SET
        };
        self.budget.charge(bytes / 16);
        match self.memory.allocate(bytes, mark, space, Identity::AllocatedAt(site)) {
            Ok(id) => Ok(memory::address_of(id)),
            Err(full) => {
                let diagnostic = Diagnostic::error(Kind::Unsupported, full.to_string());
                let help = "try the program at a smaller size: mistakes show just as well there";
                Err(self.stop(diagnostic.at(program, site, "").help(help)))
            }
        }
    }

    fn reallocate(&mut self, old: u64, bytes: u64) -> Run<u64> {
        let new = self.allocate(bytes, Space::Host, true)?;
        if old != 0 && new != 0 {
            let kept = self.find(old).map_or(0, |found| found.len as u64).min(bytes);
            self.copy(new, old, kept)?;
            self.free(old)?;
        }
        Ok(new)
    }

    fn free(&mut self, pointer: u64) -> Run {
        if pointer != 0 {
            let id = self.allocation(pointer, &[Space::Host]).ok_or(Stop::Reported)?;
            self.memory.free(id, self.site());
        }
        Ok(())
    }

    /// The allocation that starts at `pointer`. Reports it if there is none in one of `spaces`.
    pub(super) fn allocation(&mut self, pointer: u64, spaces: &[Space]) -> Option<ObjectId> {
        let found = self.find_live(pointer);
        let id = found.as_ref().ok().and_then(|found| found.object);
        let id =
            id.filter(|&id| matches!(self.memory.objects[id].identity, Identity::AllocatedAt(_)));
        let space = id.map(|id| self.memory.objects[id].space);
        if id.map(memory::address_of) == Some(pointer)
            && space.is_some_and(|space| spaces.contains(&space))
        {
            return id;
        }
        let subject = self.subject(pointer, 1, self.site());
        let error = |deed: String| self.scene().error(Kind::InvalidPointer, &deed, "");
        let name = subject.quoted();
        let diagnostic = match (found.map_err(|fault| *fault), space) {
            (Err(Fault::Freed(_, site)), _) => error(format!("freed {name} a second time"))
                .at(self.program, site, "first freed here")
                .help("free each allocation once"),
            (_, Some(space)) if !spaces.contains(&space) => {
                let (memory, call) = match space {
                    Space::Host => ("ordinary host", "`free` or `delete`"),
                    Space::Pinned => ("pinned", "`cudaFreeHost`"),
                    _ => ("device", "`cudaFree`"),
                };
                error(format!("freed {name} with the wrong call: it is {memory} memory"))
                    .at_span(self.program, subject.made_at, "allocated here")
                    .help(format!("free it with {call}"))
            }
            _ => error("freed a pointer that is not the start of an allocation".to_owned())
                .help("free the very pointer that the allocation gave"),
        };
        self.report(diagnostic);
        None
    }
}
