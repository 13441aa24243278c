//! The sinks that stand between a step's code and the learner's screen.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use crate::course::is_fatal;
use crate::course::player::DEBUG_ECHO;
use crate::report::{Diagnostic, Figure, Report, Sink};

/// A picture that cannot be saved, as on a full disk, does not stop the lesson.
pub struct Forgiving(pub Rc<dyn Sink>);

impl Sink for Forgiving {
    fn show(&self, report: Report) -> Result<()> {
        let is_picture = matches!(report, Report::Figure(..));
        match self.0.show(report) {
            Err(error) if is_picture && !is_fatal(&error) => {
                self.0.show(Report::Diagnostic(Diagnostic::warning(None, format!("{error:#}"))))
            }
            outcome => outcome,
        }
    }
}

/// A listing of more lines than this may not fit under its step.
const SHORT_LISTING: usize = 8;

/// Holds back a chart, a table, or long listings with their table, until more output comes. If none
/// does, the step can tell whether they fit on the screen.
pub struct Holding {
    screen: Forgiving,
    /// Whether the output is a session in the debugger, which is held back whole.
    is_session: bool,
    held: RefCell<Vec<Report>>,
}

impl Holding {
    pub fn new(screen: Rc<dyn Sink>, is_session: bool) -> Self {
        Self { screen: Forgiving(screen), is_session, held: RefCell::default() }
    }

    pub fn take(&self) -> Vec<Report> {
        self.held.take()
    }

    pub fn release(&self) -> Result<()> {
        self.take().into_iter().try_for_each(|report| self.screen.show(report))
    }

    /// Each command and the text of its reply become one report, so that they share a page.
    fn hold_session(&self, report: Report) -> Result<()> {
        let mut held = self.held.borrow_mut();
        match (held.last_mut(), report) {
            (_, report @ Report::Progress(_)) => return self.screen.show(report),
            (None, Report::Text(gap)) if gap.is_empty() => {
                return self.screen.show(Report::Text(gap));
            }
            (Some(Report::Text(earlier)), Report::Text(text)) if !text.starts_with(DEBUG_ECHO) => {
                earlier.extend(["\n", &text]);
            }
            (_, report) => held.push(report),
        }
        Ok(())
    }
}

impl Sink for Holding {
    fn show(&self, report: Report) -> Result<()> {
        if self.is_session {
            return self.hold_session(report);
        }
        let follows_listing = matches!(self.held.borrow().last(), Some(Report::Code(..)));
        if !(follows_listing && matches!(report, Report::Code(..) | Report::Table(_))) {
            self.release()?;
            match &report {
                Report::Figure(Figure::Chart(_), _) | Report::Table(_) => {}
                Report::Code(_, text) if text.lines().count() > SHORT_LISTING => {}
                _ => return self.screen.show(report),
            }
        }
        self.held.borrow_mut().push(report);
        Ok(())
    }
}
