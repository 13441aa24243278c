//! The interactive prompt: line editing and commands.

mod commands;
mod completion;
mod editor;
mod input;
mod session;
mod status;

pub use commands::devices::{DEVICES, choose_device};
pub use commands::help::reference;
pub use session::Session;
pub use status::{Status, report_error};
