//! A learner's way through the course: where they are, and what Enter does next.

mod exercises;
mod overview;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, bail};

use super::lesson::{Lesson, Step};
use super::player::{Opening, Player};
use super::progress::Store;
use super::quiz::Quiz;
use super::{Catalog, Prompt, code, is_fatal, workbook};
use crate::report::{Diagnostic, Report, Severity, Sink};
use crate::script::did_you_mean;

pub struct Study {
    pub catalog: Catalog,
    store: Store,
    seed: u64,
    place: Option<Place>,
}

struct Place {
    player: Player,
    index: usize,
    waiting: Waiting,
    /// Whether the learner has run code since the lesson's variables were made from nothing.
    played_with: bool,
}

enum Waiting {
    /// The step's code failed or was interrupted.
    Retry,
    /// The step's code is shown, and runs once the learner has read it or made their prediction.
    Run(Box<Step>, Option<Quiz>),
    Choice(Quiz),
    Exercise,
    Enter,
}

const NO_LESSON: &str =
    "no lesson is open\nhelp: `:lesson 1` opens the first, and `:lessons` lists them all";

impl Study {
    pub fn new(lesson_folders: &[PathBuf], seed: u64) -> Result<Self> {
        Ok(Self {
            catalog: Catalog::with(lesson_folders)?,
            store: Store::open(),
            seed,
            place: None,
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
        self.catalog.faults.drain(..).map(softened).chain(notices).collect()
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
            name => self.catalog.find(name)?,
        };
        let at = self.store.lesson(&lesson.id).at;
        let index = lesson.steps.iter().position(|step| step.id == at).unwrap_or(0);
        prompt.say(&format!("# Lesson {}: {}", lesson.number, lesson.title))?;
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
        let mut player = Player::new(lesson, self.seed);
        player.has_learner = true;
        self.place = Some(Place { player, index, waiting: Waiting::Retry, played_with: false });
        self.enter(prompt, index)
    }

    /// Takes an entry that is meant for the lesson: an empty line, or an answer.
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
        place.played_with |= !entry.starts_with(':') || entry.contains('(');
        Ok(false)
    }

    pub fn next(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let Some(place) = &self.place else { return self.open(prompt, "") };
        match place.waiting {
            Waiting::Retry => self.enter(prompt, place.index),
            Waiting::Run(..) | Waiting::Choice(_) => self.answer(prompt, None),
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
        let lesson = self.place()?.player.lesson.clone();
        let name = name.strip_prefix(&format!("{}.", lesson.number)).unwrap_or(name);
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

    fn enter(&mut self, prompt: &dyn Prompt, index: usize) -> Result<()> {
        let place = self.place()?;
        let lesson = place.player.lesson.clone();
        (place.index, place.waiting) = (index, Waiting::Retry);
        self.store.change_lesson(&lesson.id, |record| record.open(&lesson.steps[index].id));
        if let Some(name) = &lesson.steps[index].download {
            prompt.offer_download(name)?;
        }
        let place = self.place()?;
        let Opening { step, mut blocks, prediction } =
            place.insist(prompt, |player| player.open(prompt, index))?;
        let advice = match &prediction {
            Some(quiz) => Some(format!("{}, or press Enter to see.", quiz.how_to_answer())),
            // Output must not push the step off the screen before it has been read.
            None if !step.code.is_empty() && !prompt.has_room(&blocks, rows_to_come(&step)) => {
                Some("Press Enter to run it.".to_owned())
            }
            None => None,
        };
        blocks.extend(prediction.as_ref().map(Quiz::block));
        if let Some(task) =
            lesson.task(&step.id).filter(|task| workbook::is_untouched(&lesson, task))
        {
            blocks.push(Report::Code(task.language, task.starter.text.trim_end().to_owned()));
            if !step.code.is_empty() || !step.then.is_empty() || !prompt.has_room(&blocks, 3) {
                blocks.pop();
            }
        }
        prompt.show_blocks(blocks)?;
        let Some(advice) = advice else { return self.finish(prompt, &step, None) };
        place.waiting = Waiting::Run(Box::new(step), prediction);
        prompt.interpreter().show(Report::Note(advice))
    }

    fn answer(&mut self, prompt: &dyn Prompt, answer: Option<f64>) -> Result<()> {
        let place = self.place()?;
        match std::mem::replace(&mut place.waiting, Waiting::Retry) {
            Waiting::Run(step, quiz) => self.finish(prompt, &step, quiz.map(|quiz| (quiz, answer))),
            Waiting::Choice(quiz) => {
                let (is_settled, explanation) = quiz.judge(answer);
                place.waiting = if is_settled { Waiting::Enter } else { Waiting::Choice(quiz) };
                prompt.say(&explanation)?;
                self.advise(prompt)
            }
            _ => Ok(()),
        }
    }

    /// Runs the step's code and shows the rest of it.
    fn finish(
        &mut self,
        prompt: &dyn Prompt,
        step: &Step,
        guess: Option<(Quiz, Option<f64>)>,
    ) -> Result<()> {
        let (place, interpreter) = (self.place()?, prompt.interpreter());
        let index = place.index;
        let closing = place.insist(prompt, |player| player.close(prompt, index, step))?;
        if let Some(((quiz, guess), truth)) = guess.zip(closing.truth) {
            prompt.say(&quiz.outcome(interpreter, guess, &truth)?)?;
        }
        prompt.show_blocks(closing.blocks)?;
        for mut claim in closing.false_claims {
            if place.played_with {
                claim = claim.help(format!(
                    "`:goto {}` plays it again with the lesson's own variables",
                    index + 1
                ));
            }
            interpreter.show(Report::Diagnostic(softened(claim)))?;
        }
        place.waiting = Waiting::Enter;
        if let Some(quiz) = closing.question {
            prompt.show_blocks(vec![quiz.block()])?;
            place.waiting = Waiting::Choice(quiz);
        } else if step.exercise.is_some() {
            self.hand_out(prompt)?;
        }
        self.advise(prompt)
    }

    /// One quiet line on what to type next.
    fn advise(&self, prompt: &dyn Prompt) -> Result<()> {
        let Some(Place { player, index, waiting, .. }) = &self.place else { return Ok(()) };
        let count = player.lesson.steps.len();
        let advice = match waiting {
            Waiting::Choice(quiz) => {
                format!("{}, or press Enter for the answer.", quiz.how_to_answer())
            }
            Waiting::Exercise => {
                ":edit opens it and :check grades it. Also :watch, :hint, :solution, :skip."
                    .to_owned()
            }
            _ if index + 1 == count => return prompt.say(&self.farewell(&player.lesson)),
            _ if *index == 0 => {
                "Press Enter to go on, or type some code first. :back goes back.".to_owned()
            }
            _ => format!("Step {} of {count}. Press Enter to go on.", index + 1),
        };
        prompt.interpreter().show(Report::Note(advice))
    }
}

impl Place {
    fn start_afresh(&mut self) {
        self.player.start_afresh();
        self.played_with = false;
    }

    /// Plays part of a step. If that fails after the learner has had the variables, it may be
    /// because of a change made in place, so it is tried once more from nothing.
    fn insist<T>(
        &mut self,
        prompt: &dyn Prompt,
        play: impl Fn(&mut Player) -> Result<T>,
    ) -> Result<T> {
        let interpreter = prompt.interpreter();
        interpreter.with_sink(Rc::new(Forgiving(interpreter.sink())), || {
            match play(&mut self.player) {
                Err(error) if self.played_with && !is_fatal(&error) => {
                    interpreter.show(Report::Note(
                        "Making the lesson's variables again, as they were.".to_owned(),
                    ))?;
                    self.start_afresh();
                    self.player.open(prompt, self.index)?;
                    play(&mut self.player)
                }
                outcome => outcome,
            }
        })
    }
}

/// A guess at how many rows a step will take after its code.
fn rows_to_come(step: &Step) -> usize {
    let is_tall = [".png", ".gif", "table("].iter().any(|sign| step.code.contains(sign))
        || step.fails.is_some()
        || code::has_commands(&step.code);
    let output = if is_tall { 12 } else { 3 };
    let question = step.ask.as_ref().map_or(0, |ask| ask.wrong.len() + 5);
    output + step.then.lines().count() + 2 + question
}

fn softened(diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..diagnostic }
}

/// A picture that cannot be saved, as on a full disk, does not stop the lesson.
struct Forgiving(Rc<dyn Sink>);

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
