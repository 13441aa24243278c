//! Plays a lesson's steps, each from the variables that the steps before it left.
//!
//! The lesson has variables of its own, which are laid over the learner's after each step. So the
//! learner can use and overwrite them freely, and the next step still finds what it needs.

mod code;
mod load;
mod tap;
mod trainings;

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use code::{DEBUG_ECHO, has_commands, scripts_the_debugger};
pub use load::LessonFile;

use super::expressions::{fill, holds};
use super::finding::LessonFault;
use super::lesson::{Exercise, Lesson, Step, Text};
use super::quiz::Quiz;
use super::withholding::Predicted;
use super::{Prompt, is_fatal};
use crate::language::{Interpreter, Snapshot, Value};
use crate::report::markdown::escape;
use crate::report::{Diagnostic, Finding, Language, Progress, Report, Sink};
use crate::tensor::manual_seed;
use code::Purpose;
use tap::Tap;

/// Going back runs the earlier steps afresh if they took no longer than this.
const QUICK: Duration = Duration::from_secs(2);

pub struct Player {
    pub lesson: Rc<Lesson>,
    /// Whether someone is studying it, whose answers its code may use and whose trainings are kept.
    has_learner: bool,
    /// Whether prose has a blank where it would quote the answer to a prediction.
    pub withholds_answers: bool,
    seed: u64,
    /// One for each step that has run, from the first.
    history: Vec<Played>,
    /// The length that the history has had, before any fresh start.
    furthest: usize,
    /// The code that the learner has put in the place of a step's, by its position.
    rewritten: HashMap<usize, Text>,
}

#[derive(Default)]
struct Played {
    /// The variables as the step left them.
    left: Snapshot,
    /// What the next step starts from: the same, unless this one is an aside.
    carried: Snapshot,
    /// What its code showed, if all of it ran.
    output: Option<Vec<Report>>,
    took: Duration,
}

/// A step up to the point where its code runs.
pub struct Opening {
    /// With its alternative chosen.
    pub step: Step,
    pub blocks: Vec<Report>,
    pub prediction: Option<Quiz>,
}

/// The rest of a step.
pub struct Closing {
    pub blocks: Vec<Report>,
    /// The answer to its prediction.
    pub truth: Option<Value>,
    pub question: Option<Quiz>,
    /// Its checks that came out false.
    pub false_claims: Vec<Diagnostic>,
    /// What its code showed.
    pub output: Vec<Report>,
}

impl Player {
    pub fn new(lesson: Rc<Lesson>, seed: u64) -> Self {
        Self {
            lesson,
            has_learner: false,
            withholds_answers: false,
            seed,
            history: Vec::new(),
            furthest: 0,
            rewritten: HashMap::new(),
        }
    }

    pub fn for_learner(lesson: Rc<Lesson>, seed: u64) -> Self {
        Self { has_learner: true, ..Self::new(lesson, seed) }
    }

    /// Forgets what has run, so that the next step is reached from nothing. Only this undoes a
    /// change made in place, such as training a network further.
    pub fn start_afresh(&mut self) {
        self.furthest = self.furthest.max(self.history.len());
        self.history.clear();
    }

    /// Has a step run this code from now on, or with `None` its own. Gives whether that is a change.
    pub fn rewrite(&mut self, index: usize, code: Option<&str>) -> bool {
        let code = code.map(|code| Text::from(format!("\n{code}")));
        match code.filter(|code| *code != self.lesson.steps[index].code) {
            Some(code) => self.rewritten.insert(index, code.clone()) != Some(code),
            None => self.rewritten.remove(&index).is_some(),
        }
    }

    pub fn is_rewritten(&self, index: usize) -> bool {
        self.rewritten.contains_key(&index)
    }

    /// Forgets the steps from the first that loads this exercise's file, since it has changed.
    pub fn forget_uses_of(&mut self, file: &str) {
        let loads = |step: &Step| {
            step.code.lines().any(|line| line.starts_with(":load") && line.contains(file))
        };
        if let Some(first) =
            self.lesson.steps.iter().position(|step| loads(step) || loads(&step.alternative()))
        {
            self.furthest = self.furthest.max(self.history.len());
            self.history.truncate(first);
        }
    }

    /// Makes a step train again when it next runs. Gives whether it had a training kept.
    pub fn forget_training(&self, index: usize) -> bool {
        trainings::forget(&self.lesson, &self.lesson.steps[index].id)
    }

    pub fn is_quick_to_reach(&self, index: usize) -> bool {
        self.history.iter().take(index + 1).map(|played| played.took).sum::<Duration>() <= QUICK
    }

    /// Whether some of the steps before this one have not run.
    pub fn is_behind(&self, index: usize) -> bool {
        self.history.len() < index
    }

    /// Prepares a step. If it uses the lesson's variables, any earlier steps that have not run do so
    /// first; a recap or an exercise need not wait for them.
    pub fn open(&mut self, prompt: &dyn Prompt, index: usize) -> Result<Opening> {
        if self.lesson.steps[index].uses_variables() {
            self.catch_up(prompt, index)?;
        }
        let (lesson, interpreter) = (&self.lesson, prompt.interpreter());
        interpreter.change_confinement(|files| files.lesson = lesson.folder.include_dir());
        let compose = || {
            let step = self.chosen(interpreter, index)?;
            let heading = format!("## {}.{} {}", lesson.number, index + 1, escape(&step.title));
            let mut blocks = vec![Report::Prose(heading)];
            blocks.extend(prose(interpreter, &step.say)?);
            blocks.extend(
                step.exercise.as_ref().and_then(Exercise::budget_in_words).map(Report::Prose),
            );
            if !step.show.is_empty() {
                blocks.push(lesson.excerpt(&step.show)?);
            }
            if !step.code.is_empty() {
                blocks.push(Report::Code(Language::Script, step.code.to_string()));
            }
            let prediction =
                step.predict.as_ref().map(|predict| Quiz::prediction(interpreter, predict));
            Ok(Opening { prediction: prediction.transpose()?, step, blocks })
        };
        within(interpreter, &self.before(index), compose).0
    }

    /// Runs an opened step's code, or shows again what it showed if it has run already.
    pub fn close(&mut self, prompt: &dyn Prompt, index: usize, step: &Step) -> Result<Closing> {
        let interpreter = prompt.interpreter();
        if let Some(output) = self.history.get(index).and_then(|played| played.output.clone()) {
            let again = Tap::new(interpreter.sink(), Purpose::Show, index + 1);
            output.into_iter().try_for_each(|report| again.show(report))?;
        } else if !self.is_behind(index) {
            let played = self.run(prompt, index, step, Purpose::Show)?;
            match self.history.get_mut(index) {
                Some(earlier) => *earlier = played,
                None => self.history.push(played),
            }
        }

        let nothing = Played::default();
        let played = self.history.get(index).unwrap_or(&nothing);
        let conclude = || {
            let mut false_claims = Vec::new();
            for claim in &step.check {
                if !holds(interpreter, claim)? {
                    let claim = claim.to_string();
                    false_claims.push(LessonFault::FalseClaim { claim }.diagnostic());
                }
            }
            let truth =
                step.predict.as_ref().map(|predict| interpreter.eval("answer", &predict.answer));
            let truth = truth.transpose()?;
            if let Some((predict, truth)) = step.predict.as_ref().zip(truth.as_ref())
                && self.withholds_answers
            {
                Predicted::withhold(interpreter, &predict.answer, truth)?;
            }
            let question = step.ask.as_ref().map(|ask| Quiz::question(interpreter, ask));
            Ok(Closing {
                blocks: Vec::from_iter(prose(interpreter, &step.then)?),
                truth,
                question: question.transpose()?,
                false_claims,
                output: played.output.clone().unwrap_or_default(),
            })
        };
        within(interpreter, &played.left, conclude).0
    }

    /// Runs in silence the steps before this one that have not run.
    pub fn catch_up(&mut self, prompt: &dyn Prompt, index: usize) -> Result<()> {
        let interpreter = prompt.interpreter();
        // Repeating steps that the learner has just seen, as `:back` does, needs no explaining.
        let mut unseen =
            self.lesson.steps[..index].iter().skip(self.furthest.max(self.history.len()));
        if unseen.any(|step| !step.aside && !step.code.is_empty()) {
            let note = "Running the earlier steps, to make the lesson's variables.";
            interpreter.show(Report::Note(note.to_owned()))?;
        }
        for next in self.history.len()..index {
            let (task, detail) = (format!("step {}", next + 1), String::new());
            let progress = Progress::At { task, done: next as u64, total: index as u64, detail };
            interpreter.show(Report::Progress(progress))?;
            let played = match self.run_unseen(prompt, next) {
                Err(error) if is_fatal(&error) => return Err(error),
                // The steps after a broken one may not need it.
                Err(error) => {
                    let note = format!("step {} did not run: {error:#}", next + 1);
                    interpreter.show(Report::Note(note))?;
                    self.passed_over(next)
                }
                Ok(played) => played,
            };
            self.history.push(played);
        }
        interpreter.show(Report::Progress(Progress::Finished))
    }

    fn run_unseen(&self, prompt: &dyn Prompt, index: usize) -> Result<Played> {
        let (interpreter, written) = (prompt.interpreter(), &self.lesson.steps[index]);
        if written.aside {
            return Ok(self.passed_over(index));
        }
        let step = within(interpreter, &self.before(index), || self.chosen(interpreter, index)).0?;
        self.run(prompt, index, &step, Purpose::CatchUp)
    }

    /// The step as it plays here.
    fn chosen(&self, interpreter: &Interpreter, index: usize) -> Result<Step> {
        let written = &self.lesson.steps[index];
        let step = match &written.when {
            Some(condition) if !holds(interpreter, condition)? => written.alternative(),
            _ => written.clone(),
        };
        let Some(code) = self.rewritten.get(&index).cloned() else { return Ok(step) };
        // What the step claims of its own code may be false of this.
        let simulate = step.simulate || step.fails.is_some();
        let (then, check) = Default::default();
        Ok(Step { code, simulate, then, check, fails: None, predict: None, ..step })
    }

    fn passed_over(&self, index: usize) -> Played {
        Played { left: self.before(index), carried: self.before(index), ..Played::default() }
    }

    fn run(
        &self,
        prompt: &dyn Prompt,
        index: usize,
        step: &Step,
        purpose: Purpose,
    ) -> Result<Played> {
        let (interpreter, before, started) =
            (prompt.interpreter(), self.before(index), Instant::now());
        let tap = Rc::new(Tap::new(interpreter.sink(), purpose, index + 1));
        manual_seed(self.seed.rotate_left(32) ^ u64::from(crc32fast::hash(step.id.as_bytes())));
        let run =
            || interpreter.with_sink(tap.clone(), || self.run_code(prompt, index, step, purpose));
        let (outcome, left) = within(interpreter, &before, run);
        outcome?;
        let is_whole = purpose == Purpose::Show || !code::has_commands(&step.code);
        Ok(Played {
            carried: if step.aside { before } else { left.clone() },
            left,
            output: is_whole.then(|| tap.kept.take()),
            took: started.elapsed(),
        })
    }

    fn run_code(
        &self,
        prompt: &dyn Prompt,
        index: usize,
        step: &Step,
        purpose: Purpose,
    ) -> Result<()> {
        let (interpreter, run) = (prompt.interpreter(), || code::run(prompt, self, step, purpose));
        interpreter.change_confinement(|files| files.lesson = self.lesson.folder.include_dir());
        if !self.has_learner {
            return run();
        }
        let (outcome, spared) = trainings::keeping(interpreter, &self.lesson, &step.id, run);
        if outcome.is_ok() && spared > 0.0 {
            interpreter.show(Report::Note(format!(
                "Its {spared:.1} s of training was kept from before. `:goto {}` trains again.",
                index + 1
            )))?;
        }
        outcome
    }

    fn before(&self, index: usize) -> Snapshot {
        let previous = index.checked_sub(1).and_then(|previous| self.history.get(previous));
        previous.map(|played| played.carried.clone()).unwrap_or_default()
    }
}

/// Does some work in the sandbox with only these variables. Afterwards the learner has their own
/// back, with the lesson's on top. Gives the lesson's variables as the work left them.
fn within<T>(
    interpreter: &Interpreter,
    variables: &Snapshot,
    work: impl FnOnce() -> T,
) -> (T, Snapshot) {
    let learners = interpreter.snapshot();
    interpreter.restore(variables);
    let outcome = interpreter.sandboxed(work);
    let left = interpreter.snapshot();
    interpreter.restore(&learners);
    interpreter.overlay(&left);
    (outcome, left)
}

fn prose(interpreter: &Interpreter, text: &str) -> Result<Option<Report>> {
    let filled = fill(interpreter, text)?.markdown;
    Ok((!filled.trim().is_empty()).then_some(Report::Prose(filled)))
}
