//! Shows the open step: its opening, then its code's output, then its question or exercise.

use std::rc::Rc;

use anyhow::Result;

use super::screens::{Forgiving, Holding};
use super::{Place, Study, Waiting, softened};
use crate::course::lesson::Step;
use crate::course::pages::{Pages, ROWS_BELOW, ROWS_FOR_FILE, fits, rows_of};
use crate::course::player::{Closing, Opening, Player, has_commands, scripts_the_debugger};
use crate::course::quiz::Quiz;
use crate::course::{Prompt, is_fatal};
use crate::report::{Diagnostic, Report, Sink};

/// What follows a step's output.
pub struct Rest {
    /// The end of the output, if there was no room for it.
    held: Pages,
    blocks: Vec<Report>,
    false_claims: Vec<Diagnostic>,
    question: Option<Quiz>,
}

impl Study {
    pub(super) fn enter(&mut self, prompt: &dyn Prompt, index: usize) -> Result<()> {
        let place = self.place()?;
        let lesson = place.player.lesson.clone();
        (place.index, place.waiting, place.owes_variables) = (index, Waiting::Retry, false);
        place.loaded = None;
        self.store.open_step(&lesson.id, &lesson.steps[index].id);
        if let Some(name) = &lesson.steps[index].download {
            prompt.offer_download(name)?;
        }
        let place = self.place()?;
        let Opening { step, mut blocks, prediction } =
            place.insist(prompt, |player| player.open(prompt, index))?;
        place.owes_variables = place.player.is_behind(index);
        let spare_rows = prompt.spare_rows(&[], &blocks).unwrap_or(0);
        let advice = match &prediction {
            Some(quiz) => Some(format!("{}, or press Enter to see.", quiz.how_to_answer())),
            // Output must not push the step off the screen before it has been read.
            None if !step.code.is_empty() && spare_rows < rows_to_come(&step) => {
                Some("Press Enter to run it.".to_owned())
            }
            None => None,
        };
        blocks.extend(prediction.as_ref().map(Quiz::block));
        prompt.show_blocks(blocks.clone())?;
        let Some(advice) = advice else { return self.run(prompt, &step, None, blocks) };
        place.waiting = Waiting::Run(Box::new(step), prediction);
        prompt.interpreter().show(Report::Note(advice))
    }

    pub(super) fn answer(&mut self, prompt: &dyn Prompt, answer: Option<f64>) -> Result<()> {
        let place = self.place()?;
        match std::mem::replace(&mut place.waiting, Waiting::Retry) {
            Waiting::Run(step, quiz) => {
                self.run(prompt, &step, quiz.map(|quiz| (quiz, answer)), Vec::new())
            }
            Waiting::Read(rest) if rest.held.next().is_some() => self.turn_page(prompt, *rest),
            Waiting::Read(rest) => {
                let spare_rows = prompt.spare_rows(&[], &rest.blocks);
                self.finish(prompt, *rest, spare_rows)
            }
            Waiting::Choice(quiz) => {
                let (is_settled, explanation) = quiz.judge(answer);
                place.waiting = if is_settled { Waiting::Enter } else { Waiting::Choice(quiz) };
                prompt.say(&explanation)?;
                self.advise(prompt)
            }
            _ => Ok(()),
        }
    }

    /// Runs the step's code. `unread` is what it has shown since the learner last pressed Enter.
    fn run(
        &mut self,
        prompt: &dyn Prompt,
        step: &Step,
        guess: Option<(Quiz, Option<f64>)>,
        unread: Vec<Report>,
    ) -> Result<()> {
        let (place, interpreter) = (self.place()?, prompt.interpreter());
        let index = place.index;
        let is_session = scripts_the_debugger(&step.code);
        let screen = Rc::new(Holding::new(interpreter.sink(), is_session));
        let closing = interpreter.with_sink(screen.clone(), || {
            place.insist(prompt, |player| player.close(prompt, index, step))
        });
        if closing.as_ref().map_or(true, |closing| fits(prompt, &closing.output, &unread)) {
            screen.release()?;
        }
        let Closing { mut blocks, truth, question, false_claims, output } = closing?;
        if let Some(((quiz, guess), truth)) = guess.zip(truth) {
            blocks.insert(0, Report::Prose(quiz.outcome(interpreter, guess, &truth)?));
        }
        let held = screen.take();
        let is_all_held = !held.is_empty() && (is_session || held.len() == output.len());
        let is_all_read = unread.is_empty() && is_all_held;
        let rest = Rest { held: Pages::of(held), blocks, false_claims, question };
        if is_all_read {
            self.turn_page(prompt, rest)
        } else {
            self.follow(prompt, &output, rest, unread)
        }
    }

    /// Shows more of the output that there was no room for.
    fn turn_page(&mut self, prompt: &dyn Prompt, mut rest: Rest) -> Result<()> {
        let (page, screen) = (rest.held.take(prompt), Forgiving(prompt.interpreter().sink()));
        page.iter().try_for_each(|report| screen.show(report.clone()))?;
        self.follow(prompt, &page, rest, Vec::new())
    }

    /// Goes on to the rest of the step, or waits if that would push anything unread off the screen.
    fn follow(
        &mut self,
        prompt: &dyn Prompt,
        output: &[Report],
        rest: Rest,
        mut unread: Vec<Report>,
    ) -> Result<()> {
        let has_more = !rest.blocks.is_empty() || rest.question.is_some();
        unread.extend(rest.blocks.iter().cloned().chain(rest.question.as_ref().map(Quiz::block)));
        let next = match rest.held.next() {
            Some(Report::Figure(..)) => Some("the plot"),
            Some(Report::Table(_)) => Some("the table"),
            Some(_) => Some("more of the output"),
            None => (has_more && !output.is_empty() && !fits(prompt, output, &unread))
                .then_some("the rest of the step"),
        };
        if let Some(next) = next {
            self.place()?.waiting = Waiting::Read(Box::new(rest));
            return prompt.interpreter().show(Report::Note(format!("Press Enter for {next}.")));
        }
        self.finish(prompt, rest, prompt.spare_rows(output, &unread))
    }

    /// Shows the rest of the step. An exercise's starter gets the rows that are then spare.
    fn finish(&mut self, prompt: &dyn Prompt, rest: Rest, spare_rows: Option<usize>) -> Result<()> {
        let place = self.place()?;
        prompt.show_blocks(rest.blocks)?;
        for mut claim in rest.false_claims {
            if place.played_with {
                let number = place.index + 1;
                claim = claim.help(format!(
                    "`:goto {number}` plays it again with the lesson's own variables"
                ));
            }
            prompt.interpreter().show(Report::Diagnostic(softened(claim)))?;
        }
        place.waiting = Waiting::Enter;
        if let Some(quiz) = rest.question {
            prompt.show_blocks(vec![quiz.block()])?;
            place.waiting = Waiting::Choice(quiz);
        } else if place.player.lesson.steps[place.index].exercise.is_some() {
            self.hand_out(prompt, spare_rows.unwrap_or(0))?;
        } else if place.index + 1 == place.player.lesson.steps.len() {
            let lesson = place.player.lesson.clone();
            // The farewell's length depends on the learner's progress, so no lesson can plan for it.
            let farewell = rows_of(prompt, &Report::Prose(self.farewell(&lesson)));
            if spare_rows.unwrap_or(0) < farewell + ROWS_BELOW {
                return prompt.interpreter().show(Report::Note("Press Enter to finish.".into()));
            }
        }
        self.advise(prompt)
    }

    /// One quiet line on what to type next.
    pub(super) fn advise(&self, prompt: &dyn Prompt) -> Result<()> {
        let place = self.place.as_ref().filter(|_| !self.is_in_cell);
        let Some(Place { player, index, waiting, .. }) = place else { return Ok(()) };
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
        || has_commands(&step.code);
    let output = if is_tall { 12 } else { 3 };
    let question = step.ask.as_ref().map_or(0, |ask| ask.wrong.len() + 5);
    let file = if step.exercise.is_some() { ROWS_FOR_FILE } else { 0 };
    output + step.then.lines().count() + ROWS_BELOW + question + file
}
