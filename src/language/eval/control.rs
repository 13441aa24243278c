//! Blocks, branches, loops, and errors that scripts throw and catch.

use std::ops::{Range, RangeInclusive};

use anyhow::{Result, anyhow};
use rhai::Array;

use super::{Flow, Frame, Stop, cell};
use crate::language::errors::Caught;
use crate::language::finding::Mistake;
use crate::language::syntax::tree::{Case, Expr, For, Loop, Span, Try};
use crate::language::{Interpreter, Steps, Turns, Value};
use crate::report::{Diagnostics, Finding};
use crate::system::catching;

impl Frame<'_> {
    pub(super) fn block(&mut self, statements: &[Expr]) -> Flow {
        let mut last = Value::UNIT;
        for statement in statements {
            // A tensor that only this value keeps alive is freed before the next is made.
            drop(last);
            self.at(statement.span, |interpreter| interpreter.0.watchdog.look())?;
            last = self.eval(statement)?;
        }
        Ok(last)
    }

    pub(super) fn without_gradients(&mut self, block: &Expr) -> Flow {
        let mut outcome = Ok(Value::UNIT);
        match self.interpreter.library().no_grad {
            Some(no_grad) => no_grad(&mut || outcome = self.eval(block)),
            None => outcome = self.eval(block),
        }
        outcome
    }

    pub(super) fn truth(&mut self, condition: &Expr) -> Flow<bool> {
        let value = self.eval(condition)?;
        self.at(condition.span, |interpreter| interpreter.truth(&value))
    }

    pub(super) fn branch(&mut self, branches: &[(Expr, Expr)], otherwise: Option<&Expr>) -> Flow {
        for (condition, block) in branches {
            if self.truth(condition)? {
                return self.eval(block);
            }
        }
        otherwise.map_or(Ok(Value::UNIT), |block| self.eval(block))
    }

    pub(super) fn switch(&mut self, subject: &Expr, cases: &[Case]) -> Flow {
        let subject = self.eval(subject)?;
        for Case { patterns, guard, body } in cases {
            let mut fits = patterns.is_empty();
            for pattern in patterns {
                let value = self.eval(pattern)?;
                fits |=
                    self.at(pattern.span, |interpreter| matches(interpreter, &subject, value))?;
            }
            if fits && guard.as_ref().map_or(Ok(true), |guard| self.truth(guard))? {
                return self.eval(body);
            }
        }
        Ok(Value::UNIT)
    }

    pub(super) fn repeat(&mut self, Loop { test, tests_first, body }: &Loop) -> Flow {
        let (mut is_tested, mut turns) = (*tests_first, self.turns_of(body));
        loop {
            if let Some((condition, wanted)) = test.as_ref().filter(|_| is_tested)
                && self.truth(condition)? != *wanted
            {
                return Ok(Value::UNIT);
            }
            if let Some(value) = self.turn(body, &mut turns)? {
                return Ok(value);
            }
            is_tested = true;
        }
    }

    pub(super) fn for_each(&mut self, walk: &For) -> Flow {
        let collection = self.eval(&walk.items)?;
        let items = self.at(walk.items.span, |interpreter| items(interpreter, collection))?;
        let variables = [Some(walk.item), walk.counter]
            .map(|slot| Some(self.slots[slot?].insert(cell(Value::UNIT)).clone()));
        let mut turns = self.turns_of(&walk.body);
        for (item, count) in items.zip(0..) {
            for (variable, value) in variables.iter().flatten().zip([item, Value::from_int(count)])
            {
                variable.set(value);
            }
            if let Some(value) = self.turn(&walk.body, &mut turns)? {
                return Ok(value);
            }
        }
        Ok(Value::UNIT)
    }

    fn turns_of(&self, body: &Expr) -> Option<Box<dyn Turns>> {
        self.interpreter.library().each_loop?(self.interpreter, std::ptr::from_ref(body).addr())
    }

    /// Runs a loop's body once. Gives the loop's value if that ends it.
    fn turn(&mut self, body: &Expr, turns: &mut Option<Box<dyn Turns>>) -> Flow<Option<Value>> {
        self.at(body.span, |interpreter| interpreter.0.watchdog.look())?;
        let mut outcome = Ok(());
        // The body's value is dropped within the turn.
        let mut run = || outcome = self.eval(body).map(drop);
        match turns.as_mut().map(|turns| turns.take(&mut run)) {
            None => run(),
            Some(Err(error)) if error.is::<Diagnostics>() => return Err(Stop::Error(error)),
            Some(taken) => self.at(body.span, |_| taken)?,
        }
        match outcome {
            Ok(()) | Err(Stop::Continue) => Ok(None),
            Err(Stop::Break(value)) => Ok(Some(value)),
            Err(stop) => Err(stop),
        }
    }

    pub(super) fn attempt(&mut self, Try { body, error, handler }: &Try) -> Flow {
        let caught = match catching::within(|| self.eval(body)) {
            Err(Stop::Error(error)) => {
                Caught::value(self.interpreter, error).map_err(Stop::Error)?
            }
            outcome => return outcome,
        };
        if let Some(slot) = *error {
            self.slots[slot] = Some(cell(caught.clone()));
        }
        let outer = self.caught.replace(caught);
        let outcome = self.eval(handler);
        self.caught = outer;
        outcome
    }

    /// With no value, throws again what was caught.
    pub(super) fn throw(&mut self, value: Option<&Expr>, span: Span) -> Flow {
        let value = match value {
            Some(value) => self.eval(value)?,
            None => self.caught.clone().unwrap_or_default(),
        };
        self.at(span, |interpreter| Err(Caught::error(interpreter, value)))
    }
}

impl Interpreter {
    /// A value as a condition: `true`, `false`, or an object such as a tensor of one element.
    pub fn truth(&self, value: &Value) -> Result<bool> {
        value.as_bool().or_else(|_| {
            self.converted(value)?.ok_or_else(|| self.wrong_type("truth value", value).error())
        })
    }
}

fn matches(interpreter: &Interpreter, subject: &Value, pattern: Value) -> Result<bool> {
    let number = subject.as_float().or(subject.as_int().map(|whole| whole as f64)).ok();
    let holds = |start: i64, end: i64, ends_inside: bool| {
        let (start, end) = (start as f64, end as f64);
        number
            .is_some_and(|number| start <= number && (number < end || ends_inside && number == end))
    };
    if let Some(range) = pattern.read_lock::<Range<i64>>() {
        return Ok(holds(range.start, range.end, false));
    }
    if let Some(range) = pattern.read_lock::<RangeInclusive<i64>>() {
        return Ok(holds(*range.start(), *range.end(), true));
    }
    if subject.is_bool() != pattern.is_bool() {
        return Ok(false);
    }
    interpreter.truth(&interpreter.binary("==", subject.clone(), pattern)?)
}

/// What `for` walks through.
fn items(interpreter: &Interpreter, collection: Value) -> Result<Box<dyn Iterator<Item = Value>>> {
    if let Some(range) = collection.read_lock::<Range<i64>>() {
        return Ok(Box::new(range.clone().map(Value::from_int)));
    }
    if let Some(range) = collection.read_lock::<RangeInclusive<i64>>() {
        return Ok(Box::new(range.clone().map(Value::from_int)));
    }
    if let Some(steps) = collection.read_lock::<Steps>() {
        return Ok(Box::new(steps.items()));
    }
    if let Ok(text) = collection.as_immutable_string_ref() {
        return Ok(Box::new(Vec::from_iter(text.chars()).into_iter().map(Value::from_char)));
    }
    if collection.is_array() {
        return Ok(Box::new(collection.into_array().map_err(|name| anyhow!(name))?.into_iter()));
    }
    let items: Option<Array> = match interpreter.converted(&collection)? {
        None => interpreter.0.standard.items(&collection),
        converted => converted,
    };
    let refusal = || Mistake::NotIterable { found: interpreter.type_name(&collection) }.error();
    Ok(Box::new(items.ok_or_else(refusal)?.into_iter()))
}
