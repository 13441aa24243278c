//! Judges how an answer did its work: the calls that it made, how it spread the work over threads,
//! and what that cost.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, bail};

use super::finding::{Number, Shortfall};
use crate::course::expressions::{self, significant};
use crate::course::lesson::{Budget, Exercise};
use crate::course::words_in;
use crate::kernel::Launched;
use crate::language::{Interpreter, IntoValue, Value, record};
use crate::report::{Diagnostics, Finding};
use crate::sim::Ledger;
use crate::tensor::Tensor;

/// A thread may make this many times the accesses of the solution's busiest, which leaves room to
/// keep a sum in memory, and a few more, which leave room to take four elements.
const BUSIEST_FACTOR: u64 = 3;
const BUSIEST_SLACK: u64 = 12;

/// The functions that a script has called, each with the most elements that it was given in one
/// tensor.
#[derive(Default)]
pub struct Calls(RefCell<BTreeMap<String, usize>>);

impl Calls {
    /// Does some work, and adds the calls that the text called `source` makes in it.
    pub fn during<T>(
        self: &Rc<Self>,
        interpreter: &Interpreter,
        source: &str,
        work: impl FnOnce() -> T,
    ) -> T {
        let calls = self.clone();
        let hear = move |name: &str, arguments: &[Value]| {
            let sizes = arguments.iter().filter_map(|it| Some(it.read_lock::<Tensor>()?.numel()));
            let mut calls = calls.0.borrow_mut();
            let most = calls.entry(name.to_owned()).or_default();
            *most = sizes.fold(*most, usize::max);
        };
        interpreter.with_listener(source, Rc::new(hear), work)
    }

    pub fn forget(&self) {
        self.0.take();
    }

    /// Fails if one of them is a function that the exercise is to be done without.
    pub fn check(&self, exercise: &Exercise) -> Result<()> {
        match exercise.without.iter().find(|(name, _)| self.0.borrow().contains_key(*name)) {
            Some((name, why)) => {
                Err(Shortfall::ForbiddenCall { function: name.clone(), why: why.to_string() }
                    .error())
            }
            None => Ok(()),
        }
    }
}

/// What one run of an answer did.
#[derive(Default)]
pub struct Conduct {
    pub ledger: Ledger,
    pub calls: Rc<Calls>,
}

impl Conduct {
    pub fn add(&mut self, launches: &[Launched]) {
        launches.iter().for_each(|launch| self.ledger.add_launch(&launch.outcome));
    }

    /// The variables that `must` and `budgets` can use.
    fn measures(&self) -> Vec<(&'static str, Value)> {
        let calls = self.calls.0.borrow();
        let calls = calls.iter().map(|(name, &elements)| {
            record([("name", name.clone().into_value()), ("elements", elements.into_value())])
        });
        let per_request = self.ledger.counters.sectors_per_request().unwrap_or(0.0);
        let others = [
            ("sectors_per_request", per_request.into_value()),
            ("calls", Vec::from_iter(calls).into_value()),
        ];
        self.ledger.named().map(|(name, count)| (name, count.into_value())).chain(others).collect()
    }

    /// Whether a condition of `must` names a measure.
    pub fn is_measured_by(&self, exercise: &Exercise) -> bool {
        let measures = self.measures();
        let mut words = exercise.must.keys().flat_map(|condition| words_in(condition));
        words.any(|word| measures.iter().any(|(name, _)| *name == word))
    }

    /// Fails if a condition of `must` is false. The exercise's own variables hide any measures of
    /// the same names.
    pub fn check_conditions(&self, interpreter: &Interpreter, exercise: &Exercise) -> Result<()> {
        if exercise.must.is_empty() {
            return Ok(());
        }
        for (name, value) in self.measures() {
            interpreter.set(name, interpreter.get(name).unwrap_or(value));
        }
        for (condition, complaint) in &exercise.must {
            if !expressions::holds(interpreter, condition)? {
                let complaint = expressions::fill(interpreter, complaint)?.plain;
                let unmet =
                    Shortfall::ConditionFalse { condition: condition.to_string(), complaint };
                bail!(Diagnostics::from(unmet.diagnostic()));
            }
        }
        Ok(())
    }

    /// Fails if the work is left to a few threads or goes over a budget, and otherwise gives a
    /// sentence on each budget. `model` is what the solution did, if it is to be matched.
    pub fn check_costs(
        &self,
        interpreter: &Interpreter,
        exercise: &Exercise,
        model: Option<&Ledger>,
    ) -> Result<Vec<String>> {
        let mut faults = Vec::from_iter(model.and_then(|model| self.unspread(model)));
        if !exercise.budgets.is_empty() {
            self.measures().into_iter().for_each(|(name, value)| interpreter.set(name, value));
        }
        let number = |expression: &str| {
            interpreter.read::<f64>(&interpreter.eval("budget", expression)?, "a budget")
        };
        let mut sentences = Vec::new();
        for Budget { count, most, what, why, .. } in &exercise.budgets {
            let (got, limit) = (number(count)?, number(most)?);
            if got.is_nan() || got > limit {
                let (count, what, why) = (count.to_string(), what.to_string(), why.to_string());
                let (got, limit) = (Number(got), Number(limit));
                faults.push(Shortfall::OverBudget { count, got, limit, what, why });
                break;
            }
            let (got, limit) = (significant(got, 4), significant(limit, 4));
            sentences.push(match &**what {
                "" => format!("`{}` is {got}, and the limit is {limit}.", &**count),
                what => format!("The figure for {what} is {got}, and the limit is {limit}."),
            });
        }
        if faults.is_empty() {
            return Ok(sentences);
        }
        bail!(Diagnostics(faults.iter().map(Finding::diagnostic).collect()))
    }

    fn unspread(&self, model: &Ledger) -> Option<Shortfall> {
        let (own, enough) = (self.ledger.workload.busiest, model.workload.busiest.accesses);
        (own.accesses > BUSIEST_FACTOR * enough + BUSIEST_SLACK).then_some(
            Shortfall::WorkNotSpread {
                thread: own.thread,
                block: own.block,
                accesses: own.accesses,
                enough,
            },
        )
    }
}
