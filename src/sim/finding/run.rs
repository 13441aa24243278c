//! What ends a run apart from the checks: the program's own failures, and the simulator's limits.

use serde::Serialize;

use super::{Mistake, Point, Scene};
use crate::report::{Diagnostic, Kind};
use crate::sim::limits;
use crate::sim::memory::OutOfMemory;

/// Failures and limits at run time
#[derive(Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Stopped {
    /// A failed `assert`, a trap, or an exception that nothing catches.
    Trap { reason: String },
    /// An integer is divided by zero. In a kernel it is a warning.
    DivisionByZero,
    /// Calls go too deep.
    StackOverflow { function: String, depth: usize },
    /// Local variables take too much memory.
    LocalsTooLarge,
    /// A block is still running at the step limit.
    BlockStepLimit { kernel: String, steps: u64 },
    /// The host is still running at the step limit.
    HostStepLimit { steps: u64 },
    /// Nothing in a host loop can change its condition. At a terminal it is a warning.
    EndlessLoop {
        #[serde(skip)]
        runs_on: bool,
    },
    /// A warning: a launch prints more than is kept.
    OutputCut { bytes: usize },
    /// `unsupported`: the program reaches something that the simulator lacks.
    ReachedUnsupported { reason: String },
    /// `unsupported`: an allocation does not fit in the simulator's memory.
    MemoryFull { bytes: u64 },
    /// `unsupported`: the global variables do not fit in the simulator's memory.
    GlobalsTooLarge { bytes: u64 },
    /// `compile`: a file that is run as a program has no `main`.
    NoMain { file: String },
    /// `compile`: the host reaches what exists only in a kernel.
    DeviceCodeOnHost,
    /// `compile`: the host calls a kernel through a pointer, as if it were a function.
    KernelCalledByPointer { kernel: String },
    /// `compile`: a kernel calls what only the host can.
    HostCodeOnDevice { function: &'static str },
}

impl Mistake for Stopped {
    fn wording(&self, scene: &Scene) -> Diagnostic {
        let error = |deed: &str| scene.error(None, deed, "");
        let whereabouts = scene.thread.map(|thread| format!("in {thread}")).unwrap_or_default();
        match self {
            Self::Trap { reason } => scene.state(None, reason, &whereabouts),
            Self::DivisionByZero if scene.on_device() => error("divided an integer by zero")
                .into_warning()
                .note("a GPU carries on with a meaningless result"),
            Self::DivisionByZero => error("divided an integer by zero"),
            Self::StackOverflow { function, depth } => {
                let deed = match scene.on_device() {
                    true => format!("called `{function}` more than {depth} calls deep"),
                    false => format!("ran out of stack, {depth} calls deep"),
                };
                error(&deed).help("check that the recursion has a case that ends it")
            }
            Self::LocalsTooLarge if scene.on_device() => {
                let most = limits::LOCAL_BYTES >> 10;
                error(&format!("needs more than {most} KiB for its local variables"))
                    .help("keep large arrays in global memory")
            }
            Self::LocalsTooLarge => {
                let most = limits::HOST_STACK_BYTES >> 20;
                error(&format!("needs more than {most} MiB for local variables"))
                    .help("allocate large arrays with `malloc` or `std::vector`")
            }
            Self::BlockStepLimit { kernel, steps } => {
                let message =
                    format!("a block of `{kernel}` was still running after {steps} steps");
                (scene.state(None, &message, "it had got to here"))
                    .help("look for a loop whose condition never becomes false")
            }
            Self::HostStepLimit { steps } => {
                let deed =
                    format!("was still running after {} billion steps", steps / 1_000_000_000);
                scene.error(None, &deed, "it had got to here").help(
                    "look for a loop whose condition never becomes false; at a terminal there is \
                     no limit",
                )
            }
            Self::EndlessLoop { runs_on } => {
                let label = "nothing in the loop can make this false";
                let endless = scene.error(None, "is in a loop that cannot end", label);
                match runs_on {
                    true => endless.into_warning().help("Ctrl-C stops it"),
                    false => endless.help("check that the loop steps the variable that it tests"),
                }
            }
            Self::OutputCut { bytes } => {
                let message = format!("only the first {} MiB of output were kept", bytes >> 20);
                Diagnostic::warning(None, message)
            }
            Self::ReachedUnsupported { reason } => {
                scene.state(Kind::Unsupported, reason, &whereabouts)
            }
            &Self::MemoryFull { bytes } => {
                (scene.state(Kind::Unsupported, &OutOfMemory { bytes }.to_string(), ""))
                    .help("try the program at a smaller size: mistakes show just as well there")
            }
            &Self::GlobalsTooLarge { bytes } => {
                let full = OutOfMemory { bytes };
                let message = format!("the global variables are too large: {full}");
                Diagnostic::error(Kind::Unsupported, message)
            }
            Self::NoMain { file } => {
                let help =
                    format!("to launch its kernels yourself, type `:load {file}` at the prompt");
                Diagnostic::error(Kind::Compile, format!("{file} has no `main` function"))
                    .help(help)
            }
            Self::DeviceCodeOnHost => {
                let deed = format!("reached `{}`, which only exists in a kernel", scene.text());
                (scene.error(Kind::Compile, &deed, "")).help(
                    "mark the function `__global__`, and launch it with <<<blocks, threads>>>",
                )
            }
            Self::KernelCalledByPointer { kernel } => {
                let message = format!("this calls `{kernel}`, but a kernel has to be launched");
                (scene.state(Kind::Compile, &message, ""))
                    .help("a pointer to a kernel takes `<<<blocks, threads>>>` too")
            }
            Self::HostCodeOnDevice { function } => {
                let deed = format!("called `{function}`, which only host code can");
                scene.error(Kind::Compile, &deed, "").help("do this before or after the launch")
            }
        }
    }
}
