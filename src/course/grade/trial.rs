//! One case of an exercise, run apart from the learner's variables.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::answer::Answer;
use super::conduct::Conduct;
use super::example::{self, Inputs};
use super::values::{Comparison, Graded, Mismatch};
use super::{Failure, WrongResult, blame_answer, insist_on_silence, program};
use crate::course::definitions::definitions;
use crate::course::expressions::fill;
use crate::course::lesson::{Task, gives_a_solution_away};
use crate::kernel::{Launched, Target};
use crate::language::syntax::only_defines_functions;
use crate::language::{Interpreter, Snapshot, Value};
use crate::library::kernels::{self, Watch, Wrong};
use crate::report::{Diagnostics, Finding, Language, Recorder, Report, SourceText};
use crate::sim::Ledger;
use crate::tensor::{DType, Device, Tensor, random};

/// A script answer may always take this many times as long as the solution.
const SLOWEST: u32 = 10;
const MOST_LINES_PRINTED: usize = 12;

/// What ends an endless loop.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Of a script.
    pub operations: u64,
    /// Of one block of a kernel.
    pub block_steps: u64,
    /// Of a program's host code, if fewer than the simulator allows any program.
    pub host_steps: Option<u64>,
    /// How long a script may take, unless the solution is slow too.
    pub patience: Duration,
}

impl Limits {
    pub const USUAL: Self = Self {
        operations: 20_000_000,
        block_steps: 3_000_000,
        host_steps: None,
        patience: Duration::from_secs(10),
    };
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub interpreter: &'a Interpreter,
    pub task: &'a Task,
    pub solution: &'a Answer,
    pub case: &'a str,
    pub seed: u64,
    pub target: Target,
    pub limits: Limits,
    /// Whether this is the case on which costs are judged: the budgets, and the spread of the work.
    pub counts: bool,
    /// Whether the random inputs are small whole numbers.
    pub is_whole: bool,
    /// Whether a failure is for the learner's eyes, so that it is drawn and its launches are kept.
    pub is_shown: bool,
    /// How many lines its drawing may take.
    pub room: usize,
}

/// What the exercise asks for in one case.
#[derive(Default)]
pub struct Reference {
    /// Each graded expression, with the value that it should have.
    pub values: Vec<(String, Graded)>,
    /// What a whole program should print, and its exit status.
    pub ending: (String, i32),
    /// What the solution did, where the answer must do its work likewise.
    pub ledger: Option<Ledger>,
}

#[derive(Default)]
pub struct Passed {
    /// A sentence on each budget.
    pub budgets: Vec<String>,
    /// The exercise's `done`, with the figures of this case.
    pub done: String,
}

impl Trial<'_> {
    pub fn judge(&self, answer: &Answer, reference: &Reference) -> Result<Result<Passed, Failure>> {
        if self.task.language != Language::Script || std::ptr::eq(answer, self.solution) {
            return self.judge_within(answer, reference, None);
        }
        let (start, patience) = (Instant::now(), self.limits.patience);
        let outcome = self.judge_within(answer, reference, Some(patience))?;
        if outcome.is_ok() || start.elapsed() <= patience {
            return Ok(outcome);
        }
        // The exercise may be a heavy one, or the machine slow.
        let (start, _) = (Instant::now(), self.judge_within(self.solution, reference, None)?);
        match start.elapsed() * SLOWEST {
            longer if longer > patience => self.judge_within(answer, reference, Some(longer)),
            _ => Ok(outcome),
        }
    }

    fn judge_within(
        &self,
        answer: &Answer,
        reference: &Reference,
        limit: Option<Duration>,
    ) -> Result<Result<Passed, Failure>> {
        let mut gave = None;
        let (outcome, printed) = self.apart(|| {
            self.prepare()?;
            let test = || match self.task.exercise.arguments {
                Some(_) => program::test(self, answer, reference, &mut gave),
                None => self.test(answer, reference, &mut gave),
            };
            blame_answer(self.interpreter.with_time_limit(limit, test))
        });
        Ok(outcome?.map_err(|diagnostics| Failure { diagnostics, printed, case: None, gave }))
    }

    /// The seconds that the answer's launches take on the GPU.
    pub fn time(&self, answer: &Answer) -> Result<f64> {
        let timed = || {
            self.prepare()?;
            self.run(answer, Watch { time: true, ..Watch::default() }, &Conduct::default())
        };
        let median = |mut launch: Launched| {
            launch.seconds.sort_by(f64::total_cmp);
            launch.seconds.get(launch.seconds.len() / 2).copied().unwrap_or(0.0)
        };
        Ok(self.apart(timed).0?.into_iter().map(median).sum())
    }

    pub fn reference(&self) -> Result<Reference> {
        let exercise = &self.task.exercise;
        let work_out = || {
            self.prepare()?;
            if exercise.arguments.is_some() {
                return program::reference(self);
            }
            let graded =
                |expression: &str| Graded::read(self.interpreter, &self.evaluate(expression)?);
            let mut reference = Reference::default();
            for (expression, wanted) in &exercise.expect {
                reference.values.push((expression.to_string(), graded(wanted)?));
            }
            let (workload, mut conduct) = (self.judges_spread(), Conduct::default());
            if workload || !exercise.compare.is_empty() {
                match self.run(self.solution, Watch { workload, ..Watch::default() }, &conduct) {
                    Ok(launches) => conduct.add(&launches),
                    // `expect` can still judge the values.
                    Err(_) if exercise.compare.is_empty() => return Ok(reference),
                    Err(error) => return Err(error),
                }
                reference.ledger = Some(conduct.ledger);
            }
            for expression in &exercise.compare {
                reference.values.push((expression.to_string(), graded(expression)?));
            }
            Ok(reference)
        };
        self.apart(work_out).0
    }

    fn judges_spread(&self) -> bool {
        self.counts && self.task.language == Language::Cuda && self.task.exercise.spread
    }

    /// A result that is wrong is left in `gave`.
    fn test(
        &self,
        answer: &Answer,
        reference: &Reference,
        gave: &mut Option<WrongResult>,
    ) -> Result<Passed> {
        let (interpreter, exercise) = (self.interpreter, &self.task.exercise);
        let inputs = self.is_shown.then(|| Inputs::read(interpreter, exercise, self.case));
        let watch = Watch {
            count: self.counts && !exercise.budgets.is_empty() || !exercise.must.is_empty(),
            workload: self.counts || !exercise.must.is_empty(),
            keep: self.is_shown,
            ..Watch::default()
        };
        let mut conduct = Conduct::default();
        let use_answer = || {
            let launches = self.run(answer, watch, &conduct)?;
            let mut results = Vec::new();
            for (expression, _) in &reference.values {
                let value = self.evaluate(expression)?;
                results.push((Graded::read(interpreter, &value)?, value));
            }
            anyhow::Ok((launches, results))
        };
        let (launches, results) =
            conduct.calls.during(interpreter, &answer.source.name, use_answer)?;
        conduct.add(&launches);
        conduct.calls.check(exercise)?;

        let flat = self.task.language == Language::Cuda;
        let comparison = Comparison { tolerance: exercise.tolerance, flat, equal_nan: false };
        let pairs = reference.values.iter().zip(&results);
        for (position, ((expression, wanted), (got, value))) in pairs.enumerate() {
            let Some(mismatch) = comparison.difference(expression, got, wanted) else { continue };
            let mut found = mismatch.finding.diagnostic();
            if let Some(inputs) = &inputs {
                found.notes.extend(inputs.notes(&mismatch, self.room));
                self.suspect(&launches, value, &mismatch);
            }
            *gave = Some(WrongResult::Value(position, got.clone()));
            bail!(Diagnostics::from(found));
        }
        if self.is_shown {
            kernels::suspect(interpreter, &launches, None);
        }
        self.review(&conduct, reference)
    }

    /// Judges how an answer with the right values got them.
    pub fn review(&self, conduct: &Conduct, reference: &Reference) -> Result<Passed> {
        let (interpreter, exercise) = (self.interpreter, &self.task.exercise);
        // A GPU counts nothing, and the simulator has judged the conditions already.
        if self.target == Target::Sim || !conduct.is_measured_by(exercise) {
            self.on_target(Watch::default(), || conduct.check_conditions(interpreter, exercise))?;
        }
        if !self.counts {
            return Ok(Passed::default());
        }
        let model = reference.ledger.as_ref().filter(|_| self.judges_spread());
        let budgets = conduct.check_costs(interpreter, exercise, model)?;
        // A right answer does not fail for a figure that its praise cannot give.
        let done =
            blame_answer(self.on_target(Watch::default(), || fill(interpreter, &exercise.done)))?;
        let done = done.map_or_else(|_| exercise.done.to_string(), |(filled, _)| filled.markdown);
        Ok(Passed { budgets, done })
    }

    /// Keeps the launches for a bare `:debug`, with the first wrong element of `value`.
    fn suspect(&self, launches: &[Launched], value: &Value, mismatch: &Mismatch) {
        let tensor = value.read_lock::<Tensor>().filter(|tensor| tensor.dtype() != DType::Complex);
        let wrong = tensor.as_deref().zip(mismatch.first_wrong());
        let wrong = wrong.map(|(tensor, (index, expected))| Wrong { tensor, index, expected });
        kernels::suspect(self.interpreter, launches, wrong);
    }

    fn prepare(&self) -> Result<()> {
        let exercise = &self.task.exercise;
        random::manual_seed(self.seed);
        self.interpreter.set("seed", (self.seed % 1_000_000) as i64 + 1);
        if self.is_whole {
            self.interpreter.run("the grader", &example::whole_draws())?;
        }
        for (owner, name, script) in [
            ("lesson", "given", &*self.task.lesson_given),
            ("exercise", "given", &exercise.given),
            ("exercise", "case", self.case),
            ("exercise", "inputs", &exercise.inputs),
        ] {
            let outcome = self.on_target(Watch::default(), || self.interpreter.eval(name, script));
            outcome.map(drop).with_context(|| format!("the {owner}'s `{name}` failed"))?;
        }
        Ok(())
    }

    fn run(&self, answer: &Answer, watch: Watch, conduct: &Conduct) -> Result<Vec<Launched>> {
        let (interpreter, source) = (self.interpreter, &answer.source);
        if self.task.language == Language::Cuda {
            answer.define_kernels(interpreter, self.task.include_dir().as_deref())?;
        } else {
            self.load_script(source, conduct)?;
        }
        Ok(self.on_target(watch, || interpreter.eval("the test", &self.task.exercise.run))?.1)
    }

    /// Where the task is to write functions, other lines may try them out. Those must not change
    /// the test, and their calls count only if the functions use a variable that they set.
    fn load_script(&self, source: &SourceText, conduct: &Conduct) -> Result<()> {
        let (interpreter, solution) = (self.interpreter, &self.solution.source.text);
        let (mut inputs, given) = (interpreter.snapshot(), interpreter.variable_names());
        random::manual_seed(!self.seed);
        self.on_target(Watch::default(), || {
            interpreter.eval(&source.name, &source.text).map(drop)
        })?;
        if !only_defines_functions(solution) {
            return Ok(());
        }
        if !only_defines_functions(&source.text) {
            let wanted =
                definitions(solution, Language::Script).into_iter().flat_map(|it| it.names);
            let written = interpreter.script_functions().into_iter().map(|(name, _)| name);
            if interpreter.data_behind(wanted.chain(written)).iter().all(|it| given.contains(it)) {
                conduct.calls.forget();
            }
            // They may have changed an input in place.
            let loaded = interpreter.snapshot();
            interpreter.restore(&Snapshot::default());
            self.prepare()?;
            inputs = interpreter.snapshot();
            interpreter.restore(&loaded);
        }
        interpreter.overlay(&inputs);
        random::manual_seed(!self.seed);
        Ok(())
    }

    fn evaluate(&self, expression: &str) -> Result<Value> {
        Ok(self.on_target(Watch::default(), || self.interpreter.eval("the test", expression))?.0)
    }

    fn on_target<T>(
        &self,
        watch: Watch,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Vec<Launched>)> {
        let (target, step_limit) = (Some(self.target), Some(self.limits.block_steps));
        let (value, launches) =
            kernels::watch(self.interpreter, Watch { target, step_limit, ..watch }, work)?;
        let found = launches.iter().flat_map(|launch| launch.outcome.diagnostics.clone());
        insist_on_silence(found)
            .inspect_err(|_| kernels::suspect(self.interpreter, &launches, None))?;
        Ok((value, launches))
    }

    /// Does some work at an empty prompt on the CPU, and leaves the learner's as it was.
    /// Gives the start of what it printed too.
    fn apart<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Report>) {
        let interpreter = self.interpreter;
        let (variables, random_state) = (interpreter.snapshot(), random::state());
        let recorder = Rc::new(Recorder::default());
        interpreter.restore(&Snapshot::default());
        let operations = self.limits.operations;
        let limited = || interpreter.with_step_limit(operations, || Device::Cpu.scope(work));
        let before = interpreter.change_confinement(|files| {
            files.lesson = self.task.include_dir();
            // Another exercise's solution may well hold this one's.
            let entries = files.lesson.iter().flat_map(std::fs::read_dir).flatten().flatten();
            let secrets =
                entries.filter(|entry| gives_a_solution_away(&entry.file_name().to_string_lossy()));
            files.hidden.extend(secrets.map(|entry| entry.path()));
        });
        let outcome = interpreter.with_sink(recorder.clone(), || interpreter.sandboxed(limited));
        interpreter.change_confinement(|files| *files = before);
        interpreter.restore(&variables);
        random::restore(random_state);

        let reports = recorder.take();
        let texts = reports
            .iter()
            .filter_map(|report| if let Report::Text(text) = report { Some(text) } else { None });
        let lines = texts.flat_map(|text| text.lines()).take(MOST_LINES_PRINTED);
        (outcome, lines.map(|line| Report::Text(line.to_owned())).collect())
    }
}
