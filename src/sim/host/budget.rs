//! Counting the host's steps, to notice Ctrl-C, a long wait and a loop that will not end.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::{Host, Run, Stop, endless, failed};
use crate::report::{Report, Sink};
use crate::sim::finding::{Scene, Stopped};
use crate::sim::{Audit, Card, limits};
use crate::system::interrupt;

/// How many instructions pass between looks at Ctrl-C and the limits.
const STEPS_PER_CHECK: u64 = 1 << 20;
/// The same while more is allocated than the machine has, and how much can be touched meanwhile.
const STEPS_PER_TIGHT_CHECK: u64 = 1 << 14;
const BYTES_PER_TIGHT_CHECK: u64 = 256 << 20;
/// How many pass between looks at the loops that are running.
const STEPS_PER_INSPECTION: u64 = 1 << 26;
/// A turn of a loop or a call counts as its length in instructions, but as no more than this.
pub const LONGEST_TURN: u32 = 32;

/// What happens to a program that runs for long.
#[derive(Clone, Copy)]
pub struct Watchdog<'a> {
    /// Unless this is set, only Ctrl-C ends an endless loop.
    pub limit_steps: bool,
    /// Who is told how a long program is getting on, and after how long.
    pub watcher: Option<(&'a dyn Sink, Duration)>,
    /// The card to estimate launches for, if they are to be profiled.
    pub profile: Option<Card>,
    /// Present if the program is being graded.
    pub audit: Option<Audit>,
}

impl Watchdog<'_> {
    /// Nobody is waiting for the program, so only the limits end it.
    pub const UNATTENDED: Self =
        Self { limit_steps: true, watcher: None, audit: None, profile: None };
}

/// Tells a long program from an endless one, as far as counting can.
#[derive(Default)]
pub struct Budget {
    steps: u64,
    next_check: u64,
    last_inspection: u64,
    /// Whether memory was changed or the library called since the last check, and when it last was.
    pub is_active: bool,
    last_active: u64,
    /// The steps and the time that the program had taken when it was last seen to have printed.
    last_printed: (u64, Duration),
    /// Whether the watcher has been told about the host, and the kernels that it has been told about.
    has_told: bool,
    pub slow_kernels: FxHashSet<u32>,
}

impl Budget {
    /// Counts some instructions, and tells whether there can be more before the next check.
    #[inline(always)]
    pub fn take(&mut self, steps: u64) -> bool {
        self.steps += steps;
        self.steps < self.next_check
    }

    /// How many more there can be before the next check.
    pub fn left(&self) -> u64 {
        self.next_check.saturating_sub(self.steps)
    }

    /// Counts something that takes about as long as this many instructions.
    pub fn charge(&mut self, steps: u64) {
        self.steps = self.steps.saturating_add(steps);
        self.is_active = true;
    }

    /// Counts the filling or copying of memory.
    pub fn charge_bytes(&mut self, bytes: u64) {
        self.charge(bytes / 16);
    }

    fn is_spent(&self, is_watched: bool) -> bool {
        let factor = if is_watched { limits::WATCHED_FACTOR } else { 1 };
        self.steps >= factor * limits::HOST_STEPS
            || self.steps - self.last_active > factor * limits::HOST_IDLE_STEPS
    }
}

impl Host<'_> {
    #[cold]
    pub(super) fn check_budget(&mut self) -> Run {
        interrupt::check().map_err(failed)?;
        self.files.flush().map_err(failed)?;
        // Compiled code shows that it still stores by opening them again.
        self.native.windows.close_all();
        let is_tight = self.memory.room.is_tight(self.memory.used());
        if is_tight && !self.memory.room.fits(BYTES_PER_TIGHT_CHECK) {
            return Err(self.stop(Stopped::MemoryFull { bytes: BYTES_PER_TIGHT_CHECK }));
        }
        let budget = &mut self.budget;
        budget.next_check =
            budget.steps + if is_tight { STEPS_PER_TIGHT_CHECK } else { STEPS_PER_CHECK };
        if std::mem::take(&mut budget.is_active) {
            budget.last_active = budget.steps;
        }
        if std::mem::take(&mut self.files.has_printed) {
            budget.last_printed = (budget.steps, self.started.elapsed());
        }
        if budget.steps - budget.last_inspection >= STEPS_PER_INSPECTION {
            budget.last_inspection = budget.steps;
            self.inspect()?;
        }
        let allowed = self.watchdog.audit.and_then(|audit| audit.host_steps);
        let is_spent = allowed.is_some_and(|allowed| self.budget.steps > allowed)
            || self.budget.is_spent(self.watchdog.watcher.is_some());
        if !self.watchdog.limit_steps || !is_spent {
            return Ok(());
        }
        Err(self.stop(Stopped::HostStepLimit { steps: self.budget.steps }))
    }

    fn inspect(&mut self) -> Run {
        let Some(site) = endless::find(self.program.module(), &self.stack) else {
            return self.mention_wait();
        };
        if self.watchdog.limit_steps {
            self.report_at(site, Stopped::EndlessLoop { runs_on: false });
            return Err(Stop::Reported.into());
        }
        // At a terminal it may be meant, as in an animation.
        let warning =
            Scene::new(self.program, site).explain(Stopped::EndlessLoop { runs_on: true });
        self.tell_watcher(Report::Diagnostic(warning))
    }

    /// A program that is printing shows for itself that it runs.
    fn mention_wait(&mut self) -> Run {
        let (elapsed, (steps_then, then)) = (self.started.elapsed(), self.budget.last_printed);
        if self.budget.steps - steps_then < STEPS_PER_INSPECTION
            || self.watchdog.watcher.is_none_or(|(_, patience)| elapsed - then < patience)
        {
            return Ok(());
        }
        let file = &self.program.source(self.program.span(self.site())).name;
        let (line, seconds) = (self.program.line(self.site()), elapsed.as_secs());
        let new_line = if self.files.is_amid_line { "\n" } else { "" };
        self.tell_watcher(Report::Note(format!(
            "{new_line}note: still running after {seconds} s, now on line {line} of {file}; the simulator is \
             slow, so try a smaller size, or look for an endless loop (Ctrl-C stops it)"
        )))
    }

    fn tell_watcher(&mut self, report: Report) -> Run {
        let has_told = std::mem::replace(&mut self.budget.has_told, true);
        let watcher = self.watchdog.watcher.filter(|_| !has_told);
        watcher.map_or(Ok(()), |(sink, _)| sink.show(report).map_err(failed))
    }
}
