//! The debugger: stops a launch anywhere, goes back in it, and tells where a value came from.
//!
//! It only watches. A launch is deterministic, so a position in it is a count of instructions, and
//! going anywhere is running again: see `recording`. The compiler's tables, in
//! `bytecode::debug_info`, give statements and variables their places.
//!
//! Start at `commands`. Moving is in `motion` and `traps`, looking is in `scope`, `evaluate` and
//! `format`, and `why` builds its answer from `cause`, `inputs`, `tape` and `writes`.

mod cause;
mod commands;
mod evaluate;
mod format;
mod inputs;
mod looking;
mod motion;
mod moving;
mod recording;
mod scope;
mod source;
mod tape;
mod trapping;
mod traps;
mod why;
mod writes;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

pub use recording::{Array, Recording};

use self::cause::Input;
use self::recording::{Moment, Phase};
use self::scope::Stopped;
use self::traps::Trap;
use self::writes::Cell;
use super::bytecode::{Scalar, Span};
use super::device::{Mask, WARP, each, has};
use super::finding::Thread;
use super::front::query::{self, Query};
use crate::report::words::runs;
use crate::report::{Report, Sink};

/// The lines of a kernel that are listed when the debugger opens.
const OPENING_LINES: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Position {
    /// Among the debugger's.
    launch: usize,
    moment: Moment,
    /// The one in focus.
    thread: Thread,
}

/// Where the debugger opens.
pub enum Start {
    Beginning,
    /// At the last launch's first finding, if it has one.
    Finding,
    /// Where an element was last written.
    Element {
        launch: usize,
        address: u64,
        ty: Scalar,
        expected: String,
    },
}

/// Where a command's output goes.
#[derive(Clone, Copy)]
pub struct Screen<'s> {
    pub sink: &'s dyn Sink,
    pub columns: usize,
}

impl Screen<'_> {
    fn say(&self, text: impl Into<String>) -> Result<()> {
        self.sink.show(Report::Text(text.into()))
    }
}

pub struct Debugger {
    launches: Vec<Arc<Recording>>,
    position: Position,
    /// The earlier stops, the latest last.
    history: Vec<Position>,
    /// Whether nothing has run yet, so that a breakpoint on the first line is still to be hit.
    is_at_start: bool,
    traps: Vec<Trap>,
    traps_made: usize,
    /// Those of the last `why`.
    entries: Vec<(Input, Position)>,
    /// What was in scope at the last stop, for completion.
    names: Vec<String>,
    is_open: bool,
}

impl Debugger {
    pub fn open(launches: Vec<Arc<Recording>>, start: Start, screen: Screen) -> Result<Self> {
        let first =
            launches.first().context("no kernel was launched, so there is none to debug")?;
        let position = Position { launch: 0, moment: Moment::END, thread: first.thread(0, 0) };
        let (history, traps, entries, names) = Default::default();
        let (is_at_start, traps_made, is_open) = (false, 0, true);
        let mut this = Self {
            launches,
            position,
            history,
            is_at_start,
            traps,
            traps_made,
            entries,
            names,
            is_open,
        };
        let last = this.launches.len() - 1;
        let latest = this.launches[last].clone();
        match start {
            Start::Element { launch, address, ty, expected } => {
                let cell = Cell { address, ty, viewer: this.launches[launch].thread(0, 0) };
                this.open_at_element(launch, cell, &expected, screen)?;
            }
            Start::Finding if let Some((finding, (moment, thread))) = latest.culprit()? => {
                this.position = Position { launch: last, moment, thread };
                screen.say(format!("{}: {}", this.heading(last), finding.message))?;
                this.show_stop("", 3, screen)?;
            }
            _ => {
                this.position = this.beginning(0)?;
                this.is_at_start = true;
                screen.say(this.heading(0))?;
                this.show_stop("", OPENING_LINES, screen)?;
            }
        }
        Ok(this)
    }

    fn open_at_element(
        &mut self,
        launch: usize,
        cell: Cell,
        expected: &str,
        screen: Screen,
    ) -> Result<()> {
        let recording = self.launches[launch].clone();
        let (name, heading) = (recording.spell(cell.address, cell.ty), self.heading(launch));
        let Some(&write) = recording.writes(cell)?.last() else {
            self.position = Position { launch, moment: Moment::END, thread: cell.viewer };
            screen.say(format!("{heading}: {name} should be {expected}. The launch has ended."))?;
            let word = recording
                .read(recording.after()?, cell.address, cell.ty)
                .context("the element is gone")?;
            return self
                .explain(&Input::in_memory(launch, name, cell, word, (Moment::END, 0)), screen);
        };
        self.position =
            Position { launch, moment: write.moment.at(Phase::After), thread: write.thread };
        let value = format::number(cell.ty, write.new);
        screen.say(format!(
            "{heading}: {name} should be {expected}, but this thread has just written {value}."
        ))?;
        self.show_stop("", 3, screen)?;
        screen.say(format!("`why {name}` shows where that came from."))
    }

    /// False once it has been told to quit.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    fn recording(&self) -> &Recording {
        &self.launches[self.position.launch]
    }

    fn heading(&self, launch: usize) -> String {
        match self.launches.len() {
            1 => self.launches[launch].title(),
            count => format!("{}, launch {} of {count}", self.launches[launch].title(), launch + 1),
        }
    }

    /// The first statement of a launch.
    fn beginning(&self, launch: usize) -> Result<Position> {
        let recording = &self.launches[launch];
        let (moment, thread) =
            recording.next_statement(None)?.unwrap_or((Moment::END, recording.thread(0, 0)));
        Ok(Position { launch, moment, thread })
    }

    fn look<T: Send>(&self, look: impl FnMut(&Stopped) -> Result<T> + Send) -> Result<T> {
        scope::look(&self.launches, self.position, look)
    }

    fn parse(&self, text: &str) -> Result<Query> {
        ensure!(!text.trim().is_empty(), "an expression is missing");
        let (recording, units) = (self.recording(), &self.recording().program.module().units);
        let own = units
            .iter()
            .find(|unit| unit.source == *recording.program.source(recording.kernel.span));
        let unit = own.or(units.first()).context("the program has no source")?;
        query::parse(unit, text).map_err(|message| anyhow!(message))
    }

    /// Makes a position the present stop, and shows it.
    fn arrive(&mut self, position: Position, reason: &str, screen: Screen) -> Result<()> {
        self.history.push(self.position);
        self.is_at_start = false;
        self.move_to(position, reason, screen)
    }

    fn move_to(&mut self, position: Position, reason: &str, screen: Screen) -> Result<()> {
        if std::mem::replace(&mut self.position, position).launch != position.launch {
            screen.say(self.heading(position.launch))?;
        }
        self.show_stop(reason, 1, screen)
    }

    /// Says who has stopped where, with about this many lines of source.
    fn show_stop(&mut self, reason: &str, lines: usize, screen: Screen) -> Result<()> {
        if !reason.is_empty() {
            screen.say(reason)?;
        }
        let (names, text) = self.look(|stopped| {
            Ok((stopped.scope().visible_names(), describe(stopped, lines, screen.columns)))
        })?;
        self.names = names;
        screen.say(text)
    }
}

fn describe(stopped: &Stopped, lines: usize, columns: usize) -> String {
    let (recording, scope, thread) =
        (stopped.recording(), stopped.scope(), stopped.position.thread);
    let (Some(frame), Some(&(active, _))) = (scope.frames.first(), stopped.paths.first()) else {
        return "The launch has ended. `print` and `why` see its results, and `back` returns."
            .into();
    };
    let (function, line) = (recording.definition(frame), recording.line(frame.span));
    let existing = (thread.shape.block_threads() as usize - thread.number / WARP * WARP).min(WARP);
    let state = match active.count_ones() as usize {
        _ if !has(active, thread.number % WARP) => {
            format!(", inactive, with {} active", lanes(active))
        }
        count if count < existing => format!(", with only {} active", lanes(active)),
        _ => String::new(),
    };
    let extent = function.extent;
    let (top, bottom) =
        (recording.line(extent), recording.line(Span { start: extent.end, ..extent }));
    let first =
        line.saturating_sub(lines / 2).min((bottom + 1).saturating_sub(lines)).max(top).min(line);
    let listing = recording.listing(
        frame.span,
        first..(first + lines).min(bottom.max(line) + 1),
        true,
        columns,
    );
    format!(
        "{thread} in `{}`, {}{state}\n{listing}",
        function.name,
        recording.line_name(frame.span)
    )
}

/// `lanes 0-3, 8`.
fn lanes(mask: Mask) -> String {
    let all = Vec::from_iter(each(mask).map(|lane| lane as u64));
    format!(
        "lane{} {}",
        if all.len() == 1 { "" } else { "s" },
        Vec::from_iter(runs(&all)).join(", ")
    )
}
