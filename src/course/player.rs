//! Plays a lesson's steps, each from the variables that the steps before it left.
//!
//! The lesson has variables of its own, which are laid over the learner's after each step. So the
//! learner can use and overwrite them freely, and the next step still finds what it needs.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::code::{self, Purpose};
use super::lesson::{Lesson, Step};
use super::quiz::Quiz;
use super::{Prompt, figures, is_fatal};
use crate::report::{Diagnostic, Language, Progress, Report, Sink};
use crate::script::{Interpreter, Snapshot, Value};
use crate::tensor::manual_seed;

/// Going back runs the earlier steps afresh if they took no longer than this.
const QUICK: Duration = Duration::from_secs(2);

pub struct Player {
    pub lesson: Rc<Lesson>,
    /// Whether someone is studying it, whose answers its code may use.
    pub has_learner: bool,
    seed: u64,
    /// One for each step that has run, from the first.
    history: Vec<Played>,
}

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
    pub drew_a_picture: bool,
}

impl Player {
    pub fn new(lesson: Rc<Lesson>, seed: u64) -> Self {
        Self { lesson, has_learner: false, seed, history: Vec::new() }
    }

    /// Forgets what has run, so that the next step is reached from nothing. Only this undoes a
    /// change made in place, such as training a network further.
    pub fn start_afresh(&mut self) {
        self.history.clear();
    }

    pub fn is_quick_to_reach(&self, index: usize) -> bool {
        self.history.iter().take(index + 1).map(|played| played.took).sum::<Duration>() <= QUICK
    }

    /// Prepares a step, first running in silence any earlier ones that have not run.
    pub fn open(&mut self, prompt: &dyn Prompt, index: usize) -> Result<Opening> {
        self.catch_up(prompt, index)?;
        let (lesson, interpreter) = (&self.lesson, prompt.interpreter());
        let compose = || {
            let step = chosen(interpreter, &lesson.steps[index])?;
            let heading = format!("## {}.{} {}", lesson.number, index + 1, step.title);
            let mut blocks = vec![Report::Prose(heading)];
            blocks.extend(prose(interpreter, &step.say)?);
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
            let again = Tap::new(interpreter, Purpose::Show);
            output.into_iter().try_for_each(|report| again.show(report))?;
        } else {
            let played = self.run(prompt, index, step, Purpose::Show)?;
            match self.history.get_mut(index) {
                Some(earlier) => (earlier.left, earlier.output) = (played.left, played.output),
                None => self.history.push(played),
            }
        }

        let played = &self.history[index];
        let conclude = || {
            let mut false_claims = Vec::new();
            for claim in &step.check {
                if !holds(interpreter, claim)? {
                    let message =
                        format!("this run did not bear out the step's claim `{}`", &**claim);
                    false_claims.push(Diagnostic::error(None, message));
                }
            }
            let truth =
                step.predict.as_ref().map(|predict| interpreter.eval("answer", &predict.answer));
            let question = step.ask.as_ref().map(|ask| Quiz::question(interpreter, ask));
            let is_picture = |report: &Report| matches!(report, Report::Figure(..));
            Ok(Closing {
                blocks: Vec::from_iter(prose(interpreter, &step.then)?),
                truth: truth.transpose()?,
                question: question.transpose()?,
                false_claims,
                drew_a_picture: played.output.iter().flatten().any(is_picture),
            })
        };
        within(interpreter, &played.left, conclude).0
    }

    fn catch_up(&mut self, prompt: &dyn Prompt, index: usize) -> Result<()> {
        let interpreter = prompt.interpreter();
        while self.history.len() < index {
            let (next, before) = (self.history.len(), self.before(self.history.len()));
            let (task, detail) = ("running the earlier steps".to_owned(), String::new());
            interpreter.show(Report::Progress(Progress::At {
                task,
                done: next as u64,
                total: index as u64,
                detail,
            }))?;
            let passed_over = Played {
                left: before.clone(),
                carried: before.clone(),
                output: None,
                took: Duration::ZERO,
            };
            let written = &self.lesson.steps[next];
            if written.aside {
                self.history.push(passed_over);
                continue;
            }
            let step = within(interpreter, &before, || chosen(interpreter, written)).0;
            match step.and_then(|step| self.run(prompt, next, &step, Purpose::CatchUp)) {
                Ok(played) => self.history.push(played),
                Err(error) if is_fatal(&error) => return Err(error),
                // The steps after a broken one may not need it.
                Err(error) => {
                    interpreter
                        .show(Report::Note(format!("step {} did not run: {error:#}", next + 1)))?;
                    self.history.push(passed_over);
                }
            }
        }
        interpreter.show(Report::Progress(Progress::Finished))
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
        let tap = Rc::new(Tap::new(interpreter, purpose));
        manual_seed(
            self.seed << 32 ^ self.seed >> 32 ^ u64::from(crc32fast::hash(step.id.as_bytes())),
        );
        let run = || interpreter.with_sink(tap.clone(), || code::run(prompt, self, step, purpose));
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

fn chosen(interpreter: &Interpreter, step: &Step) -> Result<Step> {
    match &step.when {
        Some(condition) if !holds(interpreter, condition)? => Ok(step.alternative()),
        _ => Ok(step.clone()),
    }
}

/// Evaluates a condition. A comparison of one-element tensors gives 1 or 0, and counts too.
pub fn holds(interpreter: &Interpreter, condition: &str) -> Result<bool> {
    let value = interpreter.eval("a condition", condition)?;
    match interpreter.read::<f64>(&value, "") {
        Ok(number @ (0.0 | 1.0)) => Ok(number == 1.0),
        _ => interpreter.read(&value, &format!("`{condition}`")),
    }
}

fn prose(interpreter: &Interpreter, text: &str) -> Result<Option<Report>> {
    let filled = figures::fill(interpreter, text)?;
    Ok((!filled.trim().is_empty()).then_some(Report::Prose(filled)))
}

/// Keeps a step's output, and passes it on if the learner is watching.
struct Tap {
    screen: Rc<dyn Sink>,
    purpose: Purpose,
    kept: RefCell<Vec<Report>>,
}

impl Tap {
    fn new(interpreter: &Interpreter, purpose: Purpose) -> Self {
        Self { screen: interpreter.sink(), purpose, kept: RefCell::default() }
    }
}

impl Sink for Tap {
    fn show(&self, report: Report) -> Result<()> {
        if matches!(report, Report::Progress(_)) {
            return self.screen.show(report);
        }
        let is_first = self.kept.borrow().is_empty();
        self.kept.borrow_mut().push(report.clone());
        if self.purpose == Purpose::CatchUp {
            return Ok(());
        }
        if is_first {
            self.screen.show(Report::Text(String::new()))?;
        }
        self.screen.show(report)
    }
}
