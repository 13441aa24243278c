//! Runs entries, whoever sends them: script, `:commands`, and answers to a lesson.
//!
//! Start at [`Session::run`]. All that an entry gives, its errors too, goes to a sink as report
//! values. Nothing here reads a keyboard or draws: that is the work of a [`Front`].

mod commands;
pub mod completion;
mod front;
mod profile;
pub mod program;
mod status;

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

pub use commands::debug::open_program as debug_program;
pub use commands::devices::{DEVICES, choose_device, welcome};
pub use commands::help::reference;
pub use commands::lessons::with_study;
pub use commands::{is_command, starts_with_known_command};
pub use front::Front;
pub use program::{is_cuda_file, language_of, show_warnings};
pub use status::{Status, report_error};

use crate::course::{Position, notebook, pages};
use crate::language::{Interpreter, is_closed_pipe};
use crate::library;
use crate::report::{Progress, Report, Sink};
use crate::system::interrupt;
use commands::lessons;

/// What messages call the text of an entry.
const INPUT_NAME: &str = "input";

/// What the command line says about the course.
#[derive(Clone, Default)]
pub struct Options {
    /// The folders given with `--lessons`.
    pub lesson_folders: Vec<PathBuf>,
    /// The number given with `--seed`.
    pub seed: Option<u64>,
    /// The folder given to `learn verify`, whose lessons may load one another's files.
    pub verified_folder: Option<PathBuf>,
}

/// A command keeps its own state in `session.interpreter.state::<T>()`.
pub struct Session {
    pub interpreter: Interpreter,
    options: Options,
    front: Rc<dyn Front>,
    is_over: Cell<bool>,
}

impl Session {
    pub fn new(sink: Rc<dyn Sink>, front: Rc<dyn Front>, options: Options) -> Self {
        library::set_columns(front.columns());
        let interpreter = Interpreter::new(library::standard(), sink);
        Self { interpreter, options, front, is_over: Cell::new(false) }
    }

    /// Runs one entry as the prompt does. An open lesson has the first look at it, and takes the
    /// empty entry for Enter.
    pub fn run(&self, entry: &str) -> Status {
        self.attempt(|| {
            let entry = commands::in_ascii(entry);
            if pages::intercept(self, &entry)? {
                return Ok(());
            }
            let Some(entry) = commands::debug::intercept(self, &entry)? else { return Ok(()) };
            if lessons::intercept(self, entry)? { Ok(()) } else { self.execute(entry) }
        })
    }

    /// Makes a text the learner's answer to the open exercise, and grades it.
    pub fn submit(&self, answer: &str) -> Status {
        self.attempt(|| with_study(self, |study| study.submit(self, answer)))
    }

    /// Runs a cell of a lesson's notebook.
    pub fn run_cell(&self, cell: &notebook::Cell) -> Status {
        // An earlier step may have left it open.
        library::kernels::debug::close(&self.interpreter);
        self.attempt(|| with_study(self, |study| study.run_cell(self, cell)))
    }

    /// Does one entry's work, and reports its error if it has one.
    fn attempt(&self, work: impl FnOnce() -> Result<()>) -> Status {
        // The window may have been resized since the last entry.
        library::set_columns(self.front.columns());
        let whole = || {
            interrupt::check()?;
            work()?;
            self.show(Report::Progress(Progress::Finished))
        };
        let Err(error) = whole() else { return Status::Success };
        if is_closed_pipe(&error) {
            self.quit();
        }
        self.report(&error)
    }

    /// Runs one `:command` or one piece of script, and shows its value.
    pub fn execute(&self, entry: &str) -> Result<()> {
        if is_command(entry) {
            commands::run(self, entry)
        } else {
            self.interpreter.run(INPUT_NAME, entry)
        }
    }

    pub fn show(&self, report: Report) -> Result<()> {
        self.interpreter.show(report)
    }

    /// Shows an error as the prompt would, for a command that carries on after it.
    pub fn report(&self, error: &anyhow::Error) -> Status {
        report_error(&*self.interpreter.sink(), error)
    }

    /// What stands before the `>` of the prompt: `learn`, `debug`, or the open lesson and step.
    pub fn label(&self) -> String {
        if self.is_debugging() {
            return "debug".into();
        }
        lessons::prompt_label(self).unwrap_or_else(|| "learn".into())
    }

    /// Whether entries are the debugger's commands, each of which is one line.
    pub fn is_debugging(&self) -> bool {
        library::kernels::debug::is_open(&self.interpreter)
    }

    /// Where the learner stands in the open lesson.
    pub fn position(&self) -> Option<Position> {
        lessons::position(self)
    }

    /// Whether the learner has quit, or the reader of the output has gone.
    pub fn is_over(&self) -> bool {
        self.is_over.get()
    }

    fn quit(&self) {
        self.is_over.set(true);
    }
}
