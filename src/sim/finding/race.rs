//! Races, and the advice that fits the way each came about.

use serde::Serialize;

use super::{Mistake, Point, Scene, Subject, Thread};
use crate::report::{Diagnostic, Kind};
use crate::sim::outcome::AccessKind;
use crate::sim::program::Site;

/// Races
#[derive(Serialize)]
#[allow(clippy::enum_variant_names, reason = "the names are the codes")]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Unordered {
    /// `race`: two threads access one element in no fixed order, and one of them writes.
    DataRace {
        access: AccessKind,
        array: Subject,
        index: i64,
        other: Thread,
        other_access: AccessKind,
        #[serde(skip)]
        other_site: Site,
        #[serde(skip)]
        cause: RaceCause,
    },
    /// `race`, a warning: two threads write the same value to one element.
    SameValueRace {
        access: AccessKind,
        array: Subject,
        index: i64,
        other: Thread,
        other_access: AccessKind,
        #[serde(skip)]
        other_site: Site,
        #[serde(skip)]
        cause: RaceCause,
    },
    /// `race`: a thread accesses shared memory that an asynchronous copy may still be writing.
    CopyUnderWay {
        access: AccessKind,
        array: Subject,
        index: i64,
        #[serde(skip)]
        copy_site: Site,
        #[serde(skip)]
        missing: MissingWait,
    },
    /// `race`: two streams, or two nodes of a graph, access one byte in no fixed order.
    StreamRace {
        access: AccessKind,
        array: Subject,
        offset: usize,
        other_access: AccessKind,
        #[serde(skip)]
        other_site: Site,
        #[serde(skip)]
        cause: StreamRaceCause,
    },
    /// `race`: the host uses memory without waiting for the device's work on it.
    HostRace {
        access: AccessKind,
        array: Subject,
        index: i64,
        #[serde(skip)]
        other_site: Site,
        #[serde(skip)]
        is_callback: bool,
    },
    /// `race`, a warning: the host relies on `cudaMemcpyAsync` into ordinary memory to wait.
    CopyNotAwaited {
        access: AccessKind,
        array: Subject,
        index: i64,
        #[serde(skip)]
        copy_site: Site,
    },
    /// `race`: `cudaFreeAsync` frees memory that work in another stream may still be using.
    FreedWhileInUse {
        array: Subject,
        #[serde(skip)]
        other_site: Site,
    },
    /// `race`: a stream uses memory without coming after the `cudaMallocAsync` that makes it.
    UsedBeforeAllocation { array: Subject },
}

/// The best guess at what a race between threads lacks.
#[derive(Clone, Copy)]
pub enum RaceCause {
    DifferentLocks,
    LockWithoutFence,
    WrongIndex,
    OverlappingArrays,
    PlainUpdate,
    OneElementForAll,
    SetInKernel,
    AtomicWithoutFence,
    AcrossBlocks,
    ReadBesideAtomic,
    InPlace,
    NextTurnOverwrites,
    ReadAndWriteInOneLine,
    WithinWarp,
    NoBarrier,
    NoBarrierAfterWait,
}

/// How an asynchronous copy was started. Each way has a commit and a wait of its own.
#[derive(Clone, Copy)]
enum CopyInterface {
    /// `cp.async` in inline PTX.
    Ptx,
    /// `__pipeline_memcpy_async`.
    Primitives,
    /// `cooperative_groups::memcpy_async`, which commits by itself.
    Group,
    /// `cuda::memcpy_async`.
    Pipeline,
}

/// Why an asynchronous copy is still under way.
#[derive(Clone, Copy)]
pub enum MissingWait {
    Wait,
    /// The wait came, but the copy was in no group.
    Commit {
        wait: Site,
    },
    CommitCameLate {
        commit: Site,
        wait: Site,
    },
    /// The wait leaves the copy's group pending.
    LongerWait {
        wait: Site,
    },
    Barrier,
}

#[derive(Clone, Copy)]
pub enum StreamRaceCause {
    IndependentNodes,
    SeparateChildren,
    NonBlockingStream,
    SeparateStreams,
}

impl Mistake for Unordered {
    fn wording(&self, scene: &Scene) -> Diagnostic {
        match self {
            Self::DataRace { access, array, index, other, other_access, other_site, cause } => {
                let other = (other, *other_access, *other_site);
                between_threads(scene, *access, &array.element(*index), other).help(cause.advice())
            }
            Self::SameValueRace {
                access,
                array,
                index,
                other,
                other_access,
                other_site,
                cause,
            } => {
                let help = match cause {
                    RaceCause::WrongIndex => cause.advice(),
                    _ => "let one thread write it, or use `atomicExch`",
                };
                let other = (other, *other_access, *other_site);
                between_threads(scene, *access, &array.element(*index), other)
                    .into_warning()
                    .note("the same value is written each time, so the result does not change")
                    .help(help)
            }
            Self::CopyUnderWay { access, array, index, copy_site, missing } => {
                let (verb, element) = (access.past_tense(), array.element(*index));
                let deed = format!("{verb} {element} before the copy into it had been waited for");
                let copy = "this only starts the copy";
                missing.explain(
                    scene,
                    CopyInterface::of(scene.program.text(scene.program.span(*copy_site))),
                    scene.error(Kind::Race, &deed, "").at(scene.program, *copy_site, copy),
                )
            }
            Self::StreamRace { access, array, offset, other_access, other_site, cause } => {
                let (verb, other_verb) = (access.past_tense(), other_access.past_tense());
                let message = format!(
                    "one stream {verb} byte {offset} of {} and another {other_verb} it, in no \
                     fixed order",
                    array.quoted()
                );
                let other_label = format!("this {other_verb} it, in another stream");
                (scene.state(Kind::Race, &message, &format!("this {verb} it")))
                    .at(scene.program, *other_site, other_label)
                    .help(cause.advice())
            }
            Self::HostRace { access, array, index, other_site, is_callback } => {
                let (verb, element) = (access.past_tense(), array.element(*index));
                let deed = format!("{verb} {element} without waiting for the device");
                let other_label = "this returns at once, and may still be running";
                let help = match is_callback {
                    true => {
                        "a host function comes only after its own stream's work: join the \
                             streams with an event"
                    }
                    false => {
                        "call `cudaDeviceSynchronize()` or `cudaStreamSynchronize(stream)` first"
                    }
                };
                scene
                    .error(Kind::Race, &deed, "")
                    .at(scene.program, *other_site, other_label)
                    .help(help)
            }
            Self::CopyNotAwaited { access, array, index, copy_site } => {
                let (verb, element) = (access.past_tense(), array.element(*index));
                let deed = format!("{verb} {element} without waiting for an asynchronous copy");
                (scene.error(Kind::Race, &deed, "").into_warning())
                    .at(scene.program, *copy_site, "this may return before it is done")
                    .note("it usually waits when the memory is not pinned, but CUDA does not promise it")
                    .help("call `cudaStreamSynchronize(stream)` first")
            }
            Self::FreedWhileInUse { array, other_site } => {
                let message =
                    format!("{} is freed while another stream may be using it", array.quoted());
                (scene.state(Kind::Race, &message, "this waits only for its own stream"))
                    .at(scene.program, *other_site, "this may still be running")
                    .help("free it in the stream that uses it last, or join the two with an event")
            }
            Self::UsedBeforeAllocation { array } => {
                let message = format!("{} may not have been allocated yet", array.quoted());
                (scene.made(scene.state(Kind::Race, &message, "this is in another stream"), array))
                    .help(StreamRaceCause::SeparateStreams.advice())
            }
        }
    }
}

fn between_threads(
    scene: &Scene,
    access: AccessKind,
    element: &str,
    (other, other_access, other_site): (&Thread, AccessKind, Site),
) -> Diagnostic {
    let (verb, other_verb) = (access.past_tense(), other_access.past_tense());
    let deed = format!("{verb} {element} and {other} {other_verb} it, in no fixed order");
    if other_site == scene.site {
        return scene.error(Kind::Race, &deed, "both happen here");
    }
    let own = scene.error(Kind::Race, &deed, &format!("{} {verb} it here", scene.actor()));
    own.at(scene.program, other_site, format!("{other} {other_verb} it here"))
}

impl CopyInterface {
    /// By the code that starts the copy, since all four come down to one instruction. A macro
    /// counts as PTX, whose wait covers any copy of the thread's.
    fn of(code: &str) -> Self {
        match code.split(['(', '<']).next().unwrap_or_default().trim() {
            "__pipeline_memcpy_async" => Self::Primitives,
            "cuda::memcpy_async" => Self::Pipeline,
            called if called.rsplit("::").next() == Some("memcpy_async") => Self::Group,
            _ => Self::Ptx,
        }
    }

    fn how_to_wait(self) -> &'static str {
        match self {
            Self::Ptx => "wait for the copy with `cp.async.wait_all`",
            Self::Primitives => {
                "wait for the copy with `__pipeline_commit()` and then `__pipeline_wait_prior(0)`"
            }
            Self::Group => "wait for the copy with `cooperative_groups::wait(group)`",
            Self::Pipeline => {
                "wait for the copy with the pipeline's `producer_commit()` and then its \
                 `consumer_wait()`"
            }
        }
    }

    fn commit(self) -> &'static str {
        match self {
            Self::Ptx => "cp.async.commit_group",
            Self::Primitives | Self::Group => "__pipeline_commit()",
            Self::Pipeline => "producer_commit()",
        }
    }
}

impl MissingWait {
    fn explain(
        self,
        scene: &Scene,
        interface: CopyInterface,
        mut diagnostic: Diagnostic,
    ) -> Diagnostic {
        let program = scene.program;
        match self {
            Self::Wait => diagnostic.help(format!(
                "{}: `__syncthreads()` does not wait for copies",
                interface.how_to_wait()
            )),
            Self::Commit { wait } => diagnostic
                .at(program, wait, "this waits only for copies that have been committed")
                .help(format!("commit the copy before the wait, with `{}`", interface.commit())),
            Self::CommitCameLate { commit, wait } => {
                let late = program.label(program.span(commit), "the copy is committed only here");
                diagnostic.labels.splice(..0, late);
                diagnostic
                    .at(program, wait, "so this wait covers nothing")
                    .help("commit first, and then wait")
            }
            Self::LongerWait { wait } => {
                diagnostic.at(program, wait, "this leaves the copy's group pending").help(
                    "the number in a wait is how many of the latest groups may still be under way",
                )
            }
            Self::Barrier => {
                diagnostic.help("wait at the barrier or the pipeline that the copy was given")
            }
        }
    }
}

impl RaceCause {
    fn advice(self) -> &'static str {
        match self {
            Self::DifferentLocks => {
                "a lock orders only the threads that take that same lock: guard each value with \
                 one lock"
            }
            Self::LockWithoutFence => {
                "a lock orders other variables only with `__threadfence()` after taking it and \
                 before releasing it; an atomic function such as `atomicAdd` needs no lock"
            }
            Self::WrongIndex => {
                "both threads worked out the same index: check that it uses `threadIdx` and \
                 `blockIdx` on every axis of the launch, and the right length for a row"
            }
            Self::OverlappingArrays => {
                "every `extern __shared__` array starts at the same byte: declare one, and make the \
                 second a pointer past the end of the first"
            }
            Self::PlainUpdate => {
                "the threads read, change and write one value at once: use `atomicAdd` or another \
                 atomic function"
            }
            Self::OneElementForAll => {
                "give each thread an element of its own, or combine their values with an atomic \
                 function"
            }
            Self::SetInKernel => {
                "blocks run in any order: set it before the launch, with `cudaMemset` for instance"
            }
            Self::AtomicWithoutFence => {
                "an atomic operation orders only its own variable: call `__threadfence()` before \
                 it, and then `__syncthreads()` if other threads wrote; or use two launches"
            }
            Self::AcrossBlocks => {
                "`__syncthreads()` only holds one block, and blocks run in any order: write to a \
                 second array, or use two launches"
            }
            Self::ReadBesideAtomic => {
                "use the value that the atomic function returns, or read it after \
                 `__syncthreads()`"
            }
            Self::InPlace => {
                "write the results to a second array; within one block, `__syncthreads()` between \
                 the two also works"
            }
            Self::NextTurnOverwrites => {
                "put another `__syncthreads()` after the reads, so that the next turn cannot \
                 overwrite what is still being read"
            }
            Self::ReadAndWriteInOneLine => {
                "read into a variable, call `__syncthreads()`, and only then write"
            }
            Self::WithinWarp => {
                "put `__syncthreads()` between the two, or `__syncwarp()` if only one warp is \
                 involved: its lanes need not move in step, and a shuffle does not order memory"
            }
            Self::NoBarrier => "put `__syncthreads()` between the two",
            Self::NoBarrierAfterWait => {
                "a thread waits only for its own copies: put `__syncthreads()` after the wait, and \
                 another between reading a tile and copying over it"
            }
        }
    }
}

impl StreamRaceCause {
    fn advice(self) -> &'static str {
        match self {
            Self::IndependentNodes => "make one node of the graph depend on the other",
            Self::SeparateChildren => {
                "launches from different blocks or streams run in any order: launch the later one \
                 in `cudaStreamTailLaunch`"
            }
            Self::NonBlockingStream => {
                "a non-blocking stream and the default stream do not wait for each other: call \
                 `cudaDeviceSynchronize()` between the two"
            }
            Self::SeparateStreams => {
                "put both in one stream, or join them with `cudaEventRecord` and \
                 `cudaStreamWaitEvent`"
            }
        }
    }
}
