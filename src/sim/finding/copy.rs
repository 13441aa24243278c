//! A `cudaMemcpy` or a `cudaMemset` that the runtime would refuse.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Mistake, Point, Scene};
use crate::report::words::counted;
use crate::report::{Diagnostic, Kind};
use crate::sim::bytecode::Span;
use crate::sim::program::Site;

/// Copies
#[derive(Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum BadCopy {
    /// `invalid-copy`: a copy or a fill runs past the end of its memory.
    CopyTooLong {
        array: CopyEnd,
        offset: i64,
        bytes: u64,
        size: usize,
        #[serde(skip)]
        made_at: Span,
        #[serde(skip)]
        is_container: bool,
    },
    /// `invalid-copy`: the direction `given` does not match the pointers; `fitting` is the one that does.
    WrongDirection {
        array: CopyEnd,
        given: &'static str,
        fitting: &'static str,
        #[serde(skip)]
        is_on_host: bool,
        #[serde(skip)]
        is_reversed: bool,
    },
    /// `invalid-copy`: the last argument is not a `cudaMemcpyKind`.
    UnknownDirection { given: i64 },
    /// `invalid-copy`: a pitch is shorter than a row.
    PitchTooSmall { array: CopyEnd, pitch: u64, bytes: u64 },
    /// `invalid-copy`: `cudaMemset` is given host memory.
    MemsetOnHost { array: CopyEnd },
    /// `invalid-copy`: a symbol is not a `__device__` or `__constant__` variable.
    NotASymbol,
    /// `invalid-copy`: a device variable is given where a pointer is needed.
    CopyOfSymbol { array: CopyEnd },
    /// `invalid-pointer`: one end of a copy was freed.
    CopyAfterFree {
        array: CopyEnd,
        #[serde(skip)]
        freed_at: Site,
    },
    /// `invalid-pointer`: one end of a copy is a null pointer.
    CopyOfNull { array: CopyEnd },
    /// `invalid-pointer`: one end of a copy points to no live memory.
    CopyOfNothing { array: CopyEnd },
}

/// The source or the destination. It serialises as its name, which may be empty.
pub struct CopyEnd {
    pub name: String,
    pub is_source: bool,
}

impl Serialize for CopyEnd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name)
    }
}

impl fmt::Display for CopyEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name.as_str() {
            "" if self.is_source => f.write_str("the source"),
            "" => f.write_str("the destination"),
            name => write!(f, "`{name}`"),
        }
    }
}

impl Mistake for BadCopy {
    fn wording(&self, scene: &Scene) -> Diagnostic {
        let error = |message: String| scene.state(Kind::InvalidCopy, &message, "");
        let bad_pointer = |message: String| scene.state(Kind::InvalidPointer, &message, "");
        match self {
            Self::CopyTooLong { array, offset, bytes, size, made_at, is_container } => {
                let verb = if array.is_source { "reads" } else { "writes" };
                let start =
                    if *offset == 0 { String::new() } else { format!(" from byte {offset} on") };
                let (wanted, size) = (counted(*bytes, "byte"), counted(*size, "byte"));
                let help = if *is_container {
                    "a vector holds only `size()` elements: `resize` it first, since `reserve` \
                     adds none"
                } else {
                    "sizes are in bytes: give the allocation and the copy the same \
                     `count * sizeof(element)`"
                };
                error(format!("this {verb} {wanted} of {array}{start}, but it has only {size}"))
                    .at_span(scene.program, *made_at, format!("its {size} come from here"))
                    .help(help)
            }
            Self::WrongDirection { array, given, fitting, is_on_host, is_reversed } => {
                let side = if *is_on_host { "host" } else { "device" };
                let help = if *is_reversed {
                    &format!(
                        "the destination comes first: swap the two pointers, or say `{fitting}`"
                    )
                } else {
                    "pass the pointer that `cudaMalloc` set, not its address or the host's array"
                };
                error(format!("the copy is `{given}`, but {array} is in {side} memory"))
                    .note(format!("these pointers make it a `{fitting}`"))
                    .help(help)
            }
            Self::UnknownDirection { given } => error(format!("{given} is not a kind of copy"))
                .help("the order is `cudaMemcpy(to, from, bytes, kind)`"),
            Self::PitchTooSmall { array, pitch, bytes } => {
                let row = counted(*bytes, "byte");
                error(format!("the pitch of {array} is {pitch}, but each row has {row}"))
                    .help("a pitch is the bytes from the start of one row to the start of the next")
            }
            Self::MemsetOnHost { array } => {
                error(format!("`cudaMemset` was given {array}, which is in host memory"))
                    .help("use `memset` for host memory")
            }
            Self::NotASymbol => {
                let deed = "gave a symbol that is not a `__device__` or `__constant__` variable";
                scene.error(Kind::InvalidCopy, deed, "").help(
                    "pass the variable itself, without `&` or quotes; for a pointer from \
                     `cudaMalloc`, use `cudaMemcpy`",
                )
            }
            Self::CopyOfSymbol { array } => {
                let help =
                    "use `cudaMemcpyToSymbol`, `cudaMemcpyFromSymbol` or `cudaGetSymbolAddress`";
                error(format!("{array} is a device variable, whose address the host does not have"))
                    .help(help)
            }
            Self::CopyAfterFree { array, freed_at } => {
                bad_pointer(format!("{array} is used after it was freed"))
                    .at(scene.program, *freed_at, "freed here")
                    .help("free memory only after its last use")
            }
            Self::CopyOfNull { array } => {
                bad_pointer(format!("{array} is a null pointer")).help("allocate it first")
            }
            Self::CopyOfNothing { array } => {
                bad_pointer(format!("{array} points to no live memory")).help("allocate it first")
            }
        }
    }
}
