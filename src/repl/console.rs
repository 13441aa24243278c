//! The screen and the keyboard, as a session sees them.

use std::cell::{Cell, RefCell};
use std::io::{self, BufRead};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossterm::event::{self, KeyModifiers};
use crossterm::terminal;
use terminal_size::{Height, Width, terminal_size};
use textwrap::core::display_width;

use super::external_editor;
use super::input::Input;
use crate::report::Report;
use crate::session::Front;
use crate::system::interrupt::Interrupted;
use crate::view::{self, Look};

#[derive(Default)]
pub struct Console {
    pub(super) input: RefCell<Input>,
    /// Whether a person is typing at a terminal.
    pub(super) has_typist: Cell<bool>,
}

impl Front for Console {
    fn columns(&self) -> usize {
        Look::of_stdout().prose_width()
    }

    fn spare_rows(&self, output: &[Report], blocks: &[Report]) -> Option<usize> {
        let Some((Width(width), Height(height))) =
            terminal_size().filter(|_| self.is_interactive())
        else {
            return Some(usize::MAX);
        };
        let look = Look::of_stdout();
        let rows = |report: &Report| {
            let preview = match report {
                Report::Figure(figure, _) if look.colour => {
                    view::plot::preview(figure, look.prose_width())
                }
                _ => String::new(),
            };
            let wrapped = |line| display_width(line).div_ceil(width.max(1).into()).max(1);
            let text = view::render(report, look);
            preview.lines().count() + text.lines().map(wrapped).sum::<usize>()
        };
        // The blank line before the first of them may scroll away.
        let gaps = (blocks.len() + usize::from(!output.is_empty())).saturating_sub(1);
        usize::from(height).checked_sub(output.iter().chain(blocks).map(rows).sum::<usize>() + gaps)
    }

    fn is_interactive(&self) -> bool {
        self.has_typist.get()
    }

    fn ask(&self, prompt: &str) -> Result<Option<String>> {
        self.input.borrow_mut().line(prompt)
    }

    fn wait_for_key(&self, patience: Duration) -> Result<Option<char>> {
        // Only while waiting, since output needs the terminal's usual mode.
        if !self.is_interactive() || terminal::enable_raw_mode().is_err() {
            thread::sleep(patience);
            return Ok(None);
        }
        let event =
            event::poll(patience).and_then(|has_come| has_come.then(event::read).transpose());
        terminal::disable_raw_mode()?;
        let Some(key) = event?.and_then(|event| event.as_key_press_event()) else {
            return Ok(None);
        };
        match key.code.as_char() {
            Some('c' | 'd') if key.modifiers == KeyModifiers::CONTROL => Err(Interrupted.into()),
            letter => Ok(letter),
        }
    }

    /// Piped input belongs to the prompt, so only a person can answer the program.
    fn program_input(&self) -> Box<dyn BufRead> {
        if self.is_interactive() { Box::new(io::stdin().lock()) } else { Box::new(io::empty()) }
    }

    fn edit(&self, path: &Path) -> Result<()> {
        external_editor::run(path, self.is_interactive())
    }
}
