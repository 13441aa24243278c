//! A learner's kernel as an entry in a step's list, and going back when one fails.
//!
//! Nothing waits for such a launch, so its fault comes to light many steps later, and it may have
//! written anywhere. So `train` backs up the blocks whenever it has looked at the losses, and keeps the
//! lists that have run since in a journal. After a fault, running those again with a wait after each
//! of the learner's launches finds the one to blame, and what it was given.

use std::rc::{Rc, Weak};
use std::time::Duration;

use anyhow::Result;

use super::{Backup, OwnLaunch, Span};
use crate::system::interrupt;
use crate::tensor::gpu::launcher::LARGE_BYTES;
use crate::tensor::gpu::list::{Command, List};
use crate::tensor::gpu::worker::{Fault, Patience};
use crate::tensor::gpu::{Accelerator, Block, KernelId};

/// In the search for a launch that Ctrl-C stopped, one that takes this long is it.
const ENDLESS: Duration = Duration::from_millis(500);
/// More than this is not fetched for the simulator.
pub const MOST_EXPLAINED_BYTES: usize = 128 << 20;

/// Words a launch's fault, given what is left of the run and, if it was this launch for certain, what
/// each of its spans held. That is empty if there is too much of it.
pub type Explain = Box<dyn Fn(&Fault, &str, Option<Contents>) -> anyhow::Error>;
type Contents = Vec<Vec<u8>>;

pub struct Journal {
    /// How many steps had been taken when the blocks were backed up.
    steps: usize,
    /// The number of the first block that was made since.
    first_new: u64,
    /// Large blocks are out of a wild write's reach, so each is backed up only once a command names it.
    waiting: Vec<Weak<Block>>,
    entries: Vec<Entry>,
    /// Those of the next entry.
    suspects: Vec<Suspect>,
}

/// A list that has run, and the learner's launches in it.
#[derive(Clone)]
pub struct Entry(Rc<List>, Rc<[Suspect]>);

impl Journal {
    /// Each command, and its suspect if it has one.
    fn commands(&self) -> impl Iterator<Item = (&Command, Option<&Suspect>)> {
        self.entries.iter().flat_map(|Entry(list, suspects)| {
            let mut suspects = suspects.iter().peekable();
            list.commands().iter().map(move |command| {
                let is_next = |suspect: &&Suspect| {
                    matches!(command, Command::Launch(launch) if launch.kernel == suspect.kernel)
                };
                (command, suspects.next_if(is_next))
            })
        })
    }
}

struct Suspect {
    kernel: KernelId,
    /// The address and size of each span.
    spans: Vec<(u64, usize)>,
    /// `None` for a launch that was waited for.
    explain: Option<Explain>,
}

impl Accelerator {
    /// Adds a launch to the open step, for which [`Self::lists_own_launches`] must hold.
    pub fn list_own(self: &Rc<Self>, launch: &OwnLaunch, explain: Explain) -> Result<()> {
        self.safety.launches.update(|count| count + 1);
        let addresses: Vec<u64> = launch.spans.iter().map(Span::address).collect();
        let spans = addresses.iter().zip(&launch.spans).map(|(&at, span)| (at, span.bytes.len()));
        self.suspect(launch.kernel.id, spans.collect(), Some(explain));
        self.submit(Command::Launch(launch.at(&addresses)))
    }

    pub(super) fn suspect(
        &self,
        kernel: KernelId,
        spans: Vec<(u64, usize)>,
        explain: Option<Explain>,
    ) {
        if let Some(journal) = &mut *self.safety.journal.borrow_mut() {
            journal.suspects.push(Suspect { kernel, spans, explain });
        }
    }

    pub(in crate::tensor::gpu) fn has_journal(&self) -> bool {
        self.safety.journal.borrow().is_some()
    }

    /// Backs up the blocks between two steps. Says whether it could.
    pub(in crate::tensor::gpu) fn open_journal(&self, steps: usize) -> Result<bool> {
        let supervisor = self.supervisor()?;
        if self.safety.is_guarded.get() || !supervisor.is_isolated() {
            return Ok(false);
        }
        let can_wait = |block: &Rc<Block>| {
            supervisor.shares_memory()
                && block.bytes() >= LARGE_BYTES
                && block.backup.borrow().is_none()
        };
        let (waiting, now): (Vec<_>, Vec<_>) = self.live_blocks().into_iter().partition(can_wait);
        self.back_up(&now)?;
        waiting.iter().for_each(|block| block.is_touched.set(false));
        let (first_new, waiting) =
            (self.next_block_number(), waiting.iter().map(Rc::downgrade).collect());
        let (entries, suspects) = Default::default();
        self.safety.journal.replace(Some(Journal { steps, first_new, waiting, entries, suspects }));
        self.safety.is_guarded.set(true);
        supervisor.set_patience(Patience::UntilCtrlC);
        Ok(true)
    }

    /// To be called before a list runs.
    pub(in crate::tensor::gpu) fn write_down(&self, list: &Rc<List>) -> Result<()> {
        let named: Vec<Rc<Block>> = {
            let Some(journal) = &mut *self.safety.journal.borrow_mut() else { return Ok(()) };
            // Most steps make the list of the one before.
            let last = journal.entries.last().map(|Entry(last, _)| last);
            let list =
                last.filter(|last| last.commands() == list.commands()).unwrap_or(list).clone();
            journal.entries.push(Entry(list, journal.suspects.drain(..).collect()));
            let is_named =
                |block: &mut Weak<Block>| block.upgrade().is_none_or(|it| it.is_touched.get());
            journal.waiting.extract_if(.., is_named).filter_map(|block| block.upgrade()).collect()
        };
        if !named.is_empty() {
            self.back_up(&named)?;
            // The list has yet to change them.
            named.iter().for_each(|block| block.is_touched.set(true));
        }
        Ok(())
    }

    pub(in crate::tensor::gpu) fn last_entry(&self) -> Option<Entry> {
        self.safety.journal.borrow().as_ref()?.entries.last().cloned()
    }

    /// For a list of this journal that runs once more.
    pub(in crate::tensor::gpu) fn write_down_again(&self, entry: Option<Entry>) {
        if let Some(journal) = &mut *self.safety.journal.borrow_mut() {
            journal.entries.extend(entry);
        }
    }

    /// Data that comes from the host while a journal is open may be lost on its way.
    pub(in crate::tensor::gpu) fn keep_adopted(&self, block: &Block, bytes: &[u8]) {
        if self.has_journal() {
            block.backup.replace(Some(Backup::Host(bytes.to_vec())));
        }
    }

    /// Waits for the journal's steps. If one of them failed, goes back to before the first.
    pub(in crate::tensor::gpu) fn close_journal(&self) -> Result<()> {
        let supervisor = self.supervisor()?;
        let waited = self.launcher.synchronize();
        supervisor.set_patience(Patience::Endless);
        let (Some(journal), Some(fault)) = (self.safety.journal.take(), supervisor.fault()) else {
            self.safety.is_guarded.set(false);
            return waited;
        };
        interrupt::clear();
        // In new memory, the lists' addresses would mean nothing.
        let found = supervisor.shares_memory().then(|| self.investigate(&journal, &fault));
        if !supervisor.shares_memory() || supervisor.fault().is_some() {
            supervisor.restart();
        }
        self.safety.is_guarded.set(false);
        self.restore(journal.first_new)?;

        let kept = format!(
            "the model and all other tensors are as they were after step {}",
            journal.steps
        );
        let (suspect, contents) = match found.and_then(Result::ok).flatten() {
            Some((suspect, contents)) => (Some(suspect), Some(contents)),
            None => {
                (journal.commands().filter_map(|(_, it)| it).find(|it| it.explain.is_some()), None)
            }
        };
        Err(match suspect.and_then(|suspect| suspect.explain.as_ref()) {
            Some(explain) => explain(&fault, &kept, contents),
            None => anyhow::anyhow!("{fault}\nnote: {kept}"),
        })
    }

    /// The launch that fails when the journal is run again, and what its spans hold before it.
    fn investigate<'a>(
        &self,
        journal: &'a Journal,
        fault: &Fault,
    ) -> Result<Option<(&'a Suspect, Contents)>> {
        let supervisor = self.supervisor()?;
        let patience = match fault {
            Fault::Stopped => Patience::AtMost(ENDLESS),
            Fault::Failed { .. } => Patience::UntilCtrlC,
        };
        let is_guilty = |launch: &Command, _| {
            self.launcher.synchronize()?;
            supervisor.set_patience(patience);
            let result = self.launcher.run(launch).and_then(|()| self.launcher.synchronize());
            supervisor.set_patience(Patience::Endless);
            Ok(result.is_err())
        };
        let Some((guilty, suspect)) = self.run_until(journal, is_guilty)? else { return Ok(None) };
        if suspect.spans.iter().map(|(_, bytes)| bytes).sum::<usize>() > MOST_EXPLAINED_BYTES {
            return Ok(Some((suspect, Vec::new())));
        }
        let is_reached = |launch: &Command, position| match position == guilty {
            true => Ok(true),
            false => self.launcher.run(launch).map(|()| false),
        };
        self.run_until(journal, is_reached)?;
        let fetch = |&(address, bytes): &(u64, usize)| {
            let mut content = vec![0; bytes];
            self.launcher.download(address, &mut content).map(|()| content)
        };
        Ok(Some((suspect, suspect.spans.iter().map(fetch).collect::<Result<_>>()?)))
    }

    /// Runs the journal from its start in a new worker. Each suspect's launch is left to `ends_at`,
    /// which also gets its position.
    fn run_until<'a>(
        &self,
        journal: &'a Journal,
        ends_at: impl Fn(&Command, usize) -> Result<bool>,
    ) -> Result<Option<(usize, &'a Suspect)>> {
        self.supervisor()?.restart();
        self.restore(u64::MAX)?;
        for (position, (command, suspect)) in journal.commands().enumerate() {
            interrupt::check()?;
            match suspect {
                Some(suspect) if ends_at(command, position)? => {
                    return Ok(Some((position, suspect)));
                }
                Some(_) => {}
                None => self.launcher.run(command)?,
            }
        }
        Ok(None)
    }
}
