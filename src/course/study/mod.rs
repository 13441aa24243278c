//! A learner's way through the course: where they are, and what Enter does next.
//!
//! This file moves between steps, and `steps` shows the one that they have moved to.

mod answers;
mod cells;
mod exercises;
mod onward;
mod overview;
mod position;
mod screens;
mod solution;
mod steps;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::lesson::{Lesson, Step};
use super::player::Player;
use super::progress::Store;
use super::quiz::Quiz;
use super::routes::Routes;
use super::{Catalog, Prompt, definitions};
use crate::report::markdown::escape;
use crate::report::words::did_you_mean;
use crate::report::{Diagnostic, Severity, SourceText};
pub use position::Position;
use steps::Rest;

pub struct Study {
    pub catalog: Catalog,
    routes: Routes,
    /// Those of `--lessons`.
    lesson_folders: Vec<PathBuf>,
    store: Store,
    seed: u64,
    place: Option<Place>,
    has_told_faults: bool,
    /// Whether a notebook's cell is running, where there is no Enter to press.
    is_in_cell: bool,
    /// The answers last submitted, by file. The next may replace one without a copy.
    submitted: HashMap<PathBuf, String>,
}

struct Place {
    player: Player,
    index: usize,
    waiting: Waiting,
    /// Whether the learner has run code since the lesson's variables were made from nothing.
    played_with: bool,
    /// Whether the step was shown without running those before it, which then waits until the
    /// learner types code.
    owes_variables: bool,
    /// The answer to the step's exercise that has been loaded at the prompt.
    loaded: Option<Arc<SourceText>>,
}

enum Waiting {
    /// The step's code failed or was interrupted.
    Retry,
    /// The step's code is shown, and runs once the learner has read it or made their prediction.
    Run(Box<Step>, Option<Quiz>),
    /// The code's output fills the screen, so the rest of the step waits until it has been read.
    Read(Box<Rest>),
    Choice(Quiz),
    Exercise,
    Enter,
}

/// The commands that use or change the prompt's variables.
const CODE_COMMANDS: [&str; 11] = [
    ":vars", ":time", ":explain", ":export", ":profile", ":trace", ":debug", ":ptx", ":source",
    ":load", ":run",
];

const NO_LESSON: &str =
    "no lesson is open\nhelp: `:lesson 1` opens the first, and `:lessons` lists them all";

impl Study {
    pub fn new(lesson_folders: &[PathBuf], seed: u64) -> Result<Self> {
        Ok(Self {
            catalog: Catalog::with(lesson_folders)?,
            routes: Routes::built_in()?,
            lesson_folders: lesson_folders.to_vec(),
            store: Store::open(),
            seed,
            place: None,
            has_told_faults: false,
            is_in_cell: false,
            submitted: HashMap::new(),
        })
    }

    /// The open lesson, and the position of the step in it.
    pub fn position(&self) -> Option<(&Rc<Lesson>, usize)> {
        self.place.as_ref().map(|place| (&place.player.lesson, place.index))
    }

    /// What the learner has not yet been told about broken lessons and the progress file.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        let notices =
            self.store.take_notices().into_iter().map(|notice| Diagnostic::warning(None, notice));
        let is_news = !std::mem::replace(&mut self.has_told_faults, true);
        let faults = self.catalog.faults.iter().filter(|_| is_news);
        faults.cloned().map(softened).chain(notices).collect()
    }

    /// Opens a lesson where the learner left it. With no name, it is the one last opened.
    pub fn open(&mut self, prompt: &dyn Prompt, name: &str) -> Result<()> {
        self.store.refresh();
        let lesson = match name {
            "" => self
                .latest()
                .or(self.catalog.lessons.first())
                .context("there are no lessons")?
                .clone(),
            // The error lists the lessons that cannot be read, so no warning need repeat them.
            name => self.catalog.find(name).inspect_err(|_| self.has_told_faults = true)?,
        };
        let index = self.last_opened(&lesson);
        announce(prompt, &lesson)?;
        if index > 0 {
            prompt.say(&format!(
                "You were at step {} of {}. `:goto 1` starts again.",
                index + 1,
                lesson.steps.len()
            ))?;
        }
        if self.position().is_some_and(|(open, _)| open.id == lesson.id) {
            return self.go_to(prompt, index);
        }
        self.begin(prompt, lesson, index)
    }

    /// Leaves any open lesson for a step of this one.
    fn begin(&mut self, prompt: &dyn Prompt, lesson: Rc<Lesson>, index: usize) -> Result<()> {
        self.place = Some(Place {
            player: Player::for_learner(lesson, self.seed),
            index,
            waiting: Waiting::Retry,
            played_with: false,
            owes_variables: false,
            loaded: None,
        });
        self.enter(prompt, index)
    }

    /// Takes an entry that is meant for the lesson: an empty line, or an answer to its question or
    /// its exercise.
    pub fn intercept(&mut self, prompt: &dyn Prompt, entry: &str) -> Result<bool> {
        let Some(place) = &mut self.place else { return Ok(false) };
        if entry.trim().is_empty() {
            return self.next(prompt).map(|()| true);
        }
        if let Waiting::Run(_, Some(quiz)) | Waiting::Choice(quiz) = &place.waiting
            && let Some(answer) = quiz.read(entry)?
        {
            return self.answer(prompt, Some(answer)).map(|()| true);
        }
        let first_word = entry.split_whitespace().next().unwrap_or_default();
        // The earlier steps may train for minutes, and an answer need not wait for them.
        let task = place.player.lesson.task(&place.player.lesson.steps[place.index].id);
        if task.is_some_and(|task| definitions::only_defines(entry, task))
            && self.take_typed_answer(prompt, entry)?
        {
            return Ok(true);
        }
        let place = self.place()?;
        // Alone, a command that studies a launch runs the failing case, which has its own inputs.
        let is_bare = entry.trim() == first_word && first_word != ":vars";
        if !first_word.starts_with(':') || CODE_COMMANDS.contains(&first_word) && !is_bare {
            // Only once, so that after Ctrl-C the prompt is free.
            if std::mem::take(&mut place.owes_variables) {
                place.player.catch_up(prompt, place.index)?;
                // The lesson's own definitions have been laid over the answer's.
                if let Some(answer) = place.loaded.clone() {
                    place.load(prompt, &answer);
                }
            }
            place.played_with |= first_word != ":vars";
        }
        if first_word.starts_with(':') { Ok(false) } else { self.take_typed_answer(prompt, entry) }
    }

    pub fn next(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let Some(place) = &self.place else { return self.resume(prompt) };
        match place.waiting {
            Waiting::Retry => self.enter(prompt, place.index),
            Waiting::Run(..) | Waiting::Read(_) | Waiting::Choice(_) => self.answer(prompt, None),
            Waiting::Exercise => self.check_if_begun(prompt),
            Waiting::Enter => self.advance(prompt),
        }
    }

    pub fn back(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let place = self.place()?;
        let index = place.index.saturating_sub(1);
        if place.player.is_quick_to_reach(index) {
            place.start_afresh();
        }
        self.enter(prompt, index)
    }

    /// Goes to the step with this number or id. `4.7` names a lesson too, as the prompt does.
    pub fn go_to_named(&mut self, prompt: &dyn Prompt, name: &str) -> Result<()> {
        let open = self.position().map(|(lesson, _)| lesson.clone());
        let parts = name.split_once('.').filter(|(number, _)| number.parse::<u32>().is_ok());
        let lesson = match parts {
            Some((number, _)) => open
                .clone()
                .filter(|open| number.parse() == Ok(open.number))
                .map_or_else(|| self.catalog.find(number), Ok)?,
            None => open.clone().context(NO_LESSON)?,
        };
        let name = parts.map_or(name, |(_, step)| step);
        let is_named =
            |(number, step): (usize, &Step)| step.id == name || name.parse() == Ok(number);
        let Some(index) = (1..).zip(&lesson.steps).position(is_named) else {
            let advice = did_you_mean(name, lesson.steps.iter().map(|step| &step.id));
            bail!(
                "lesson {} has steps 1 to {}, and no step `{name}`{advice}",
                lesson.number,
                lesson.steps.len()
            );
        };
        if open.is_none_or(|open| open.id != lesson.id) {
            self.store.refresh();
            announce(prompt, &lesson)?;
            return self.begin(prompt, lesson, index);
        }
        // Going to the open step is asking to see it done again, training and all.
        let place = self.place()?;
        if index == place.index && place.player.forget_training(index) {
            place.start_afresh();
        }
        self.go_to(prompt, index)
    }

    /// Moves on, whatever the step is waiting for.
    pub fn skip(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let place = self.place()?;
        if matches!(place.waiting, Waiting::Exercise) {
            let (lesson, index) = (place.player.lesson.clone(), place.index);
            self.store.change_lesson(&lesson.id, |record| {
                _ = record.skipped.insert(lesson.steps[index].id.clone())
            });
            prompt.say(&format!("Skipped. `:goto {}` comes back to it.", index + 1))?;
        }
        self.advance(prompt)
    }

    fn place(&mut self) -> Result<&mut Place> {
        self.place.as_mut().context(NO_LESSON)
    }

    fn latest(&self) -> Option<&Rc<Lesson>> {
        self.catalog.lessons.iter().find(|lesson| Some(&*lesson.id) == self.store.record.latest())
    }

    /// The position of the step where the learner left a lesson.
    fn last_opened(&self, lesson: &Lesson) -> usize {
        self.store.lesson(&lesson.id).position_in(lesson)
    }

    fn go_to(&mut self, prompt: &dyn Prompt, index: usize) -> Result<()> {
        let place = self.place()?;
        if place.played_with || place.player.is_quick_to_reach(index) {
            place.start_afresh();
        }
        self.enter(prompt, index)
    }

    fn advance(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let place = self.place()?;
        let (lesson, next) = (place.player.lesson.clone(), place.index + 1);
        if next < lesson.steps.len() {
            return self.enter(prompt, next);
        }
        place.waiting = Waiting::Enter;
        prompt.say(&self.farewell(&lesson))
    }
}

impl Place {
    fn start_afresh(&mut self) {
        self.player.start_afresh();
        self.played_with = false;
    }
}

fn announce(prompt: &dyn Prompt, lesson: &Lesson) -> Result<()> {
    prompt.say(&format!("# Lesson {}: {}", lesson.number, escape(&lesson.title)))
}

fn softened(diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..diagnostic }
}
