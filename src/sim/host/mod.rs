//! The host side of a whole program: its interpreter, the C library and the CUDA runtime.
//!
//! Start at [`run_main`], then `interpret`. A call to the library goes to `libc`, which hands files
//! on to `stdio` and the runtime's primitives to `cuda`. Work for a stream passes through `queue`,
//! which runs it at once or keeps it for a graph. `native` and `repeat` only save time.

mod access;
mod budget;
mod callbacks;
mod capture;
mod children;
mod copies;
mod cuda;
mod doubts;
mod endless;
mod graphs;
mod heap;
mod interpret;
mod launch;
mod libc;
mod native;
mod pools;
mod profiling;
mod queue;
mod random;
mod recording;
mod repeat;
mod scan;
mod shut_down;
mod stack;
mod stdio;
mod streams;
#[cfg(test)]
mod testing;
mod unset;
mod waiting;

use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rustc_hash::FxHashMap;

use self::budget::Budget;
pub use self::budget::Watchdog;
use self::cuda::Runtime;
use self::native::Native;
pub use self::profiling::ProfiledLaunch;
use self::random::Random;
use self::recording::Launches;
use self::repeat::Repeats;
use self::stack::Stack;
use self::stdio::Files;
use super::bytecode::Span;
use super::finding::{Mistake, Scene, Stopped};
use super::ledger::Ledger;
use super::memory::{self, Globals, Identity, Mark, Memory, Origin, OriginKind, SET, Space};
use super::program::{Program, Site};
use crate::report::{Diagnostic, Kind};

/// The CUDA runtime's declarations. They need `size_t` and `dim3` to be declared first.
pub const CUDA_RUNTIME_API: &str = concat!(
    include_str!("headers/runtime.h"),
    include_str!("headers/memory.h"),
    include_str!("headers/pools.h"),
    include_str!("headers/volumes.h"),
    include_str!("headers/streams.h"),
    include_str!("headers/graphs.h"),
    include_str!("headers/device.h"),
    include_str!("headers/settings.h"),
);

/// Gives the real path for the name of a file and whether it is to be written, or forbids it.
pub type Locate<'a> = &'a dyn Fn(&str, bool) -> Result<PathBuf>;

/// A program's standard streams, and its way to files.
pub struct Console<'a> {
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
    /// With `None` a name is a path. An error from this ends the program.
    pub locate: Option<Locate<'a>>,
}

/// How a whole program ended.
#[derive(Debug, Default)]
pub struct Ending {
    /// What `main` returned or `exit` was given; `None` if the simulator stopped the program.
    pub status: Option<i32>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether it read a clock, so that any times it printed are the simulator's.
    pub read_clock: bool,
    /// How many launches were repeats, which did not have to run.
    pub skipped_launches: u64,
    /// How many of the host's instructions ran as machine code, counting only whole turns of loops.
    pub compiled_steps: u64,
    /// Incomplete unless the watchdog has an audit.
    pub ledger: Ledger,
    pub launches: Launches,
    /// Empty unless the watchdog profiles.
    pub profiles: Vec<ProfiledLaunch>,
}

/// Runs a program from its `main`. `args` starts with the program's name.
pub fn run_main(
    program: &Program,
    args: &[String],
    console: Console,
    watchdog: Watchdog,
) -> Result<Ending> {
    run_with(program, args, console, watchdog, Shortcuts::USUAL)
}

/// Like [`run_main`], and keeps the launches for the debugger.
pub fn record_main(
    program: &Program,
    args: &[String],
    console: Console,
    watchdog: Watchdog,
) -> Result<Ending> {
    let shortcuts = Shortcuts { skips_repeats: false, forgets_launches: false, ..Shortcuts::USUAL };
    run_with(program, args, console, watchdog, shortcuts)
}

/// The ways of saving time. None changes what a program does, and tests turn them to see that.
#[derive(Clone, Copy)]
struct Shortcuts {
    /// After how many turns a loop or a function is compiled, if not when that pays.
    hot_turns: Option<u32>,
    skips_repeats: bool,
    forgets_launches: bool,
}

impl Shortcuts {
    const USUAL: Self = Self { hot_turns: None, skips_repeats: true, forgets_launches: true };
}

fn run_with(
    program: &Program,
    args: &[String],
    console: Console,
    watchdog: Watchdog,
    shortcuts: Shortcuts,
) -> Result<Ending> {
    let refuse = |mistake: Stopped| {
        let diagnostics = vec![Scene::new(program, Site::NONE).explain(mistake)];
        Ok(Ending { diagnostics, ..Ending::default() })
    };
    let Some(entry) = program.module().entry else {
        return refuse(Stopped::NoMain { file: program.source(Span::default()).name.clone() });
    };
    let mut memory = Memory::default();
    let globals = match memory.load(program) {
        Ok(globals) => globals,
        Err(full) => return refuse(Stopped::GlobalsTooLarge { bytes: full.bytes }),
    };
    let Console { input, output, errors, locate } = console;
    let mut host = Host {
        program,
        memory,
        globals,
        stack: Stack::new(program.routine(entry)),
        files: Files::new(Console { input, output, errors, locate }),
        cuda: Runtime::default(),
        random: Random::new(1),
        marks: FxHashMap::default(),
        suspects: FxHashMap::default(),
        native: Native::new(program.module(), shortcuts.hot_turns),
        repeats: shortcuts.skips_repeats.then(Repeats::default),
        arguments: Vec::new(),
        budget: Budget::default(),
        watchdog,
        started: Instant::now(),
        ending: Ending::default(),
    };
    host.ending.launches.wants_all = !shortcuts.forgets_launches;
    let result = host.start(args);
    let has_returned = result.is_ok();
    host.ending.status = match result.map_err(|stop| *stop) {
        Ok(status) | Err(Stop::Exit(status)) => Some(status),
        Err(Stop::Reported) => None,
        Err(Stop::Failed(error)) => {
            host.files.flush()?;
            return Err(error);
        }
    };
    host.shut_down(has_returned)?;
    host.files.flush()?;
    // A mistake is listed before any warnings that came earlier.
    host.ending.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    Ok(host.ending)
}

/// Why a program ends before `main` returns.
enum Stop {
    Exit(i32),
    /// The reason is among the diagnostics.
    Reported,
    /// Ctrl-C, or output that cannot be written.
    Failed(anyhow::Error),
}

/// The box keeps the common case small.
type Run<T = ()> = Result<T, Box<Stop>>;

fn failed(error: impl Into<anyhow::Error>) -> Box<Stop> {
    Box::new(Stop::Failed(error.into()))
}

struct Host<'a> {
    program: &'a Program,
    memory: Memory,
    globals: Globals,
    stack: Stack<'a>,
    files: Files<'a>,
    cuda: Runtime<'a>,
    random: Random,
    marks: FxHashMap<Span, Mark>,
    /// The places that have computed with unset values, each with the mark of the last of those.
    suspects: FxHashMap<Site, Mark>,
    native: Native,
    repeats: Option<Repeats<'a>>,
    /// Room for the arguments of a call to the library.
    arguments: Vec<u64>,
    budget: Budget,
    watchdog: Watchdog<'a>,
    started: Instant,
    ending: Ending,
}

impl<'a> Host<'a> {
    fn start(&mut self, args: &[String]) -> Run<i32> {
        let mut pointers = Vec::new();
        for arg in args {
            pointers.extend(self.constant("argv", &[arg.as_bytes(), &[0]].concat())?.to_le_bytes());
        }
        pointers.extend([0; 8]);
        let argv = self.constant("argv", &pointers)?;
        self.interpret(&[args.len() as u64, argv]).map(|status| status as i32)
    }

    /// Puts bytes in host memory.
    fn constant(&mut self, name: &str, bytes: &[u8]) -> Run<u64> {
        let identity = Identity::Named(name.to_owned());
        let id =
            self.memory.allocate(bytes.len() as u64, SET, Space::Host, identity).map_err(failed)?;
        self.memory.objects[id].store.write(0, bytes, &[]);
        Ok(memory::address_of(id))
    }

    /// The learner's line that is running, or that made the node of a graph that is.
    fn site(&self) -> Site {
        self.cuda.replayed.unwrap_or_else(|| self.stack.site())
    }

    /// The source text at that place.
    fn text(&self) -> &'a str {
        self.program.text(self.program.span(self.site()))
    }

    fn has_error(&self) -> bool {
        self.ending.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Notes a mistake on the line that is running.
    fn report(&mut self, mistake: impl Mistake) {
        self.keep(self.scene().explain(mistake));
    }

    /// The line that is running, with the calls that led to it.
    fn scene(&self) -> Scene<'a> {
        let frames = self.stack.frames().rev().map(|it| (it.routine, it.pc as u32));
        Scene::new(self.program, self.site()).within(frames)
    }

    fn report_at(&mut self, site: Site, mistake: impl Mistake) {
        self.keep(Scene::new(self.program, site).explain(mistake));
    }

    /// Keeps a diagnostic, unless its place has had one of its kind.
    fn keep(&mut self, diagnostic: Diagnostic) {
        let place = |diagnostic: &Diagnostic| {
            let label = diagnostic
                .labels
                .first()
                .map(|label| (label.source.name.clone(), label.bytes.clone()));
            (diagnostic.severity, diagnostic.kind, label)
        };
        let is_known =
            self.ending.diagnostics.iter().any(|known| place(known) == place(&diagnostic));
        // After a refused copy or launch, of course its results are missing.
        let is_consequence = diagnostic.kind == Some(Kind::Uninitialized) && self.cuda.has_refused;
        if !is_known && !is_consequence {
            self.ending.diagnostics.push(diagnostic);
        }
    }

    #[cold]
    fn stop(&mut self, mistake: impl Mistake) -> Box<Stop> {
        self.report(mistake);
        Box::new(Stop::Reported)
    }

    /// The mark of the unset values that begin at a place.
    fn mark(&mut self, kind: OriginKind, span: Span, name: impl FnOnce() -> &'a str) -> Mark {
        *self.marks.entry(span).or_insert_with(|| {
            let place = self.program.label(span, "");
            self.memory.origins.mark(Origin { kind, name: name().to_owned(), place })
        })
    }
}
