//! The prompt's language.
//!
//! [`syntax`] turns text into a tree, and `eval` runs it. The functions that scripts call are not
//! here: they register themselves in a [`Library`].

mod advice;
mod call;
mod display;
pub mod equivalents;
mod errors;
mod eval;
mod finding;
mod function;
mod interpreter;
mod listener;
mod paths;
mod ranges;
mod reach;
mod registry;
mod signature;
mod standard;
pub mod syntax;
mod value;
mod watchdog;

pub use call::{Call, Launch, Options};
pub use errors::is_closed_pipe;
pub use function::{Function, Pointer};
pub use interpreter::{Interpreter, Snapshot};
pub use ranges::{Slice, Steps, Subscripts};
pub use registry::{Entry, Library, Turns};
pub use value::{ANY, FromValue, IntoValue, Object, Value, record};
pub use watchdog::{MAX_GROWTH, STACK_BYTES};

pub use crate::report::words::did_you_mean;
