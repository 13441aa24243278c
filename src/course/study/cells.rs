//! Runs the cells of a lesson's notebook, in whatever order they come.

use std::rc::Rc;

use anyhow::{Context, Result, bail};

use super::screens::Forgiving;
use super::{Place, Study, Waiting, softened};
use crate::course::lesson::Step;
use crate::course::notebook::{Cell, Part};
use crate::course::player::{Opening, Player};
use crate::course::quiz::Quiz;
use crate::course::withholding::Silence;
use crate::course::{Prompt, workbook};
use crate::report::{Diagnostics, Language, Report};

impl Study {
    pub fn run_cell(&mut self, prompt: &dyn Prompt, cell: &Cell) -> Result<()> {
        self.move_to(&cell.at, cell.part)?;
        let (interpreter, text) = (prompt.interpreter(), cell.text.as_deref());
        self.is_in_cell = true;
        let outcome =
            interpreter.with_sink(Rc::new(Forgiving(interpreter.sink())), || match cell.part {
                Part::Opening => self.show_opening(prompt),
                Part::Step => self.run_step(prompt, text, &cell.answer),
                Part::Question => self.answer_question(prompt, &cell.answer),
                Part::Exercise => self.hand_in(prompt, text.unwrap_or_default()),
            });
        self.is_in_cell = false;
        outcome
    }

    /// Makes a step the open one, and shows nothing.
    fn move_to(&mut self, at: &str, part: Part) -> Result<()> {
        let (name, id) =
            at.split_once('/').with_context(|| format!("`{at}` is not LESSON/STEP"))?;
        let lesson = self.catalog.find(name)?;
        let Some(index) = lesson.steps.iter().position(|step| step.id == id) else {
            bail!(
                "lesson {} has no step `{id}`\nhelp: if the lesson has changed, \
                 `learn export {name} --format ipynb` makes its notebook again",
                lesson.number
            );
        };
        let player = match self.place.take() {
            Some(place) if place.player.lesson.id == lesson.id => place.player,
            _ => Player::for_learner(lesson.clone(), self.seed),
        };
        self.place = Some(Place {
            owes_variables: player.is_behind(index),
            player,
            index,
            waiting: if part == Part::Exercise { Waiting::Exercise } else { Waiting::Enter },
            played_with: false,
            loaded: None,
        });
        self.store.open_step(&lesson.id, id);
        let is_text = |step: &&Step| step.has_no_cell();
        let before = lesson.steps[..index].iter().rev().take_while(is_text);
        let read = before.chain(lesson.steps[index + 1..].iter().take_while(is_text));
        let read: Vec<String> = read.map(|step| step.id.clone()).collect();
        if !read.is_empty() {
            self.store.change_lesson(&lesson.id, |record| record.seen.extend(read));
        }
        Ok(())
    }

    fn show_opening(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let Opening { step, mut blocks, prediction } = self.place()?.open(prompt)?;
        // The notebook has the heading, and the next cell has the code.
        blocks.truncate(blocks.len() - usize::from(!step.code.is_empty()));
        show(prompt, blocks.into_iter().skip(1).chain(prediction.as_ref().map(Quiz::block)))
    }

    fn run_step(&mut self, prompt: &dyn Prompt, code: Option<&str>, guess: &str) -> Result<()> {
        let place = self.place()?;
        let (lesson, index) = (place.player.lesson.clone(), place.index);
        let is_changed = place.player.rewrite(index, code);
        // A step may have changed a tensor in place, so running it again starts from nothing.
        let has_run = !place.player.is_behind(index + 1);
        if has_run && (is_changed || place.player.is_quick_to_reach(index)) {
            place.start_afresh();
        }
        let Opening { step, prediction, .. } = place.open(prompt)?;
        let guess = prediction.as_ref().map(|quiz| read_answer(quiz, guess)).transpose()?;
        if step.code != lesson.steps[index].code && !place.player.is_rewritten(index) {
            show(prompt, other_code(&step))?;
        }
        let closing = place.player.close(prompt, index, &step)?;
        if let Some((quiz, truth)) = prediction.zip(closing.truth) {
            let outcome = quiz.outcome(prompt.interpreter(), guess.flatten(), &truth)?;
            show(prompt, [Report::Prose(outcome)])?;
        }
        if lesson.steps[index].has_live_closing() {
            show(prompt, closing.blocks)?;
        }
        show(prompt, closing.false_claims.into_iter().map(softened).map(Report::Diagnostic))
    }

    fn answer_question(&mut self, prompt: &dyn Prompt, answer: &str) -> Result<()> {
        let (place, interpreter) = (self.place()?, prompt.interpreter());
        let step = place.open(prompt)?.step;
        let close = || place.player.close(prompt, place.index, &step);
        let closing = interpreter.with_sink(Rc::new(Silence(interpreter.sink())), close)?;
        let (quiz, ask) = closing.question.zip(step.ask).context("this step has no question")?;
        show(prompt, ask.is_live().then(|| quiz.block()))?;
        interpreter.show(match read_answer(&quiz, answer)? {
            Some(choice) => Report::Prose(quiz.judge(Some(choice)).1),
            None => Report::Note(format!(
                "{} after --answer, and run this again.",
                quiz.how_to_answer()
            )),
        })
    }

    /// A wrong answer is no failure of the cell, so the cells after it can run.
    fn hand_in(&mut self, prompt: &dyn Prompt, text: &str) -> Result<()> {
        let (lesson, task) = self.task()?;
        // Running every cell of a new notebook must not replace what was done at the terminal.
        let graded = if !task.is_starter(text) {
            self.submit(prompt, text)
        } else if self.store.lesson(&lesson.id).solved.contains(&task.id) {
            let file = workbook::path(&lesson, &task);
            return show(prompt, [Report::Note(format!("You solved this in {}", file.display()))]);
        } else {
            self.grade(prompt, text)
        };
        let Err(error) = graded else { return Ok(()) };
        let Diagnostics(found) = error.downcast()?;
        let advice = "Change the cell and run it again. In another cell, `%learn hint` gives a \
                      hint, and `%learn solution` an answer.";
        show(prompt, found.into_iter().map(Report::Diagnostic).chain([Report::Note(advice.into())]))
    }
}

impl Place {
    fn open(&mut self, prompt: &dyn Prompt) -> Result<Opening> {
        let opening = self.player.open(prompt, self.index)?;
        self.owes_variables = self.player.is_behind(self.index);
        Ok(opening)
    }
}

fn show(prompt: &dyn Prompt, reports: impl IntoIterator<Item = Report>) -> Result<()> {
    reports.into_iter().try_for_each(|report| prompt.interpreter().show(report))
}

/// What a step whose condition is false says of its cell's code.
fn other_code(step: &Step) -> Vec<Report> {
    if step.code.is_empty() {
        return vec![Report::Note("On this machine the step runs no code.".into())];
    }
    let note = Report::Note("On this machine the step runs this instead:".into());
    vec![note, Report::Code(Language::Script, step.code.to_string())]
}

/// `None` if it is blank.
fn read_answer(quiz: &Quiz, typed: &str) -> Result<Option<f64>> {
    if typed.trim().is_empty() {
        return Ok(None);
    }
    let advice =
        || format!("`{typed}` is no answer\nhelp: {}", quiz.how_to_answer().to_lowercase());
    quiz.read(typed)?.with_context(advice).map(Some)
}
