//! Chooses the function that a call means, and runs it.
//!
//! `f(x, y)` is the first of these that fits: a variable `f` that can be called, the script's own
//! `fn f` with two parameters, a built-in function for exactly these types, a library function.
//!
//! `x.f(y)` is a field `f` that can be called, or an own `fn f(y)` that uses `this`, or else
//! `f(x, y)`. Here an own function comes last, so `fn relu(x) { x.relu() }` does not call itself.

use std::rc::Rc;

use anyhow::{Context, Result};

use super::{Cell, Place, cell};
use crate::language::finding::Mistake;
use crate::language::function::{Pointer, Target};
use crate::language::registry::{Body, Effect, Member, Role};
use crate::language::signature::Signature;
use crate::language::syntax::tree::{Definition, Name};
use crate::language::{Call, Entry, Interpreter, Value, standard};
use crate::report::Finding;

#[derive(Default)]
pub struct Arguments {
    /// The first argument, where it lies, so that `push(a, 4)` can change it.
    pub first: Option<Place>,
    pub rest: Vec<Value>,
    pub named: Vec<(Name, Value)>,
    pub literal_index: Option<i64>,
    pub is_lone_literal: bool,
    /// Cells that hold the last arguments, for a caller that wants to see what is assigned to them.
    pub cells: Vec<Cell>,
}

impl From<Vec<Value>> for Arguments {
    fn from(rest: Vec<Value>) -> Self {
        Self { rest, ..Self::default() }
    }
}

impl Arguments {
    pub fn count(&self) -> usize {
        usize::from(self.first.is_some()) + self.rest.len() + self.named.len()
    }

    /// Moves the first argument into `rest`.
    fn gather(&mut self) {
        if let Some(first) = self.first.take() {
            self.rest.insert(0, first.into_value());
        }
    }

    /// Moves the first argument out of `rest`.
    fn separate(&mut self) -> Option<&Place> {
        if self.first.is_none() && !self.rest.is_empty() {
            self.first = Some(Place::temporary(self.rest.remove(0)));
        }
        self.first.as_ref()
    }
}

impl Interpreter {
    /// Calls a function, a closure or an object such as a model.
    pub(in crate::language) fn invoke(
        &self,
        callee: &Value,
        mut arguments: Arguments,
        this: Option<Place>,
    ) -> Result<Value> {
        let Some(pointer) = callee.read_lock::<Pointer>() else {
            let refusal =
                || Mistake::NotCallable { name: None, found: self.describe(callee) }.error();
            let body = self.library().callables.get(&callee.type_id()).ok_or_else(refusal)?;
            let signature =
                Signature::parse(&format!("{}(self, input...)", self.type_name(callee)));
            arguments.gather();
            arguments.rest.insert(0, callee.clone());
            let values = signature.arrange(arguments.rest.clone(), &arguments.named)?;
            return self
                .0
                .watchdog
                .deeper(|| self.run_library(body, &signature, values, &arguments));
        };
        if pointer.is_confined {
            self.confine();
        }
        if !pointer.curried.is_empty() {
            arguments.gather();
            arguments.rest.splice(0..0, pointer.curried.iter().cloned());
        }
        match &pointer.target {
            Target::Closure(definition, cells) => self.run_own(definition, arguments, cells, this),
            Target::Named(name) => match self.own_function(name, arguments.count()) {
                Some(own) => self.run_own(&own, arguments, &[], this),
                None => self.0.watchdog.deeper(|| self.call_function(name, arguments)),
            },
        }
    }

    pub(super) fn call_function(&self, name: &str, mut arguments: Arguments) -> Result<Value> {
        if let Some(own) = self.own_function(name, arguments.count()) {
            return self.run_own(&own, arguments, &[], None);
        }
        if let Some(outcome) = self.call_built_in(name, &mut arguments) {
            return outcome;
        }
        self.call_library(name, arguments)
    }

    pub(super) fn call_method(&self, name: &str, mut arguments: Arguments) -> Result<Value> {
        let count = arguments.count();
        let field = arguments.separate().and_then(|owner| {
            owner.with(|owner| {
                owner.as_map_ref().ok()?.get(name).filter(|field| self.is_callable(field)).cloned()
            })
        });
        let bound = self.own_function(name, count - 1);
        if let Some(field) = field {
            let this = arguments.first.take();
            return self.invoke(&field, arguments, this);
        }
        if bound.as_ref().is_none_or(|own| !own.uses_this) {
            if let Some(outcome) = self.call_built_in(name, &mut arguments) {
                return outcome;
            }
            let own = self.own_function(name, count);
            let mut entries = self.library().named(name);
            if entries.any(|entry| entry.signature.accepts(count))
                || (own.is_none() && bound.is_none())
            {
                return self.call_library(name, arguments);
            }
            if let Some(own) = own {
                return self.run_own(&own, arguments, &[], None);
            }
        }
        let (own, this) = (bound.context("there is no such method")?, arguments.first.take());
        self.run_own(&own, arguments, &[], this)
    }

    fn run_own(
        &self,
        definition: &Rc<Definition>,
        mut arguments: Arguments,
        captured: &[Cell],
        this: Option<Place>,
    ) -> Result<Value> {
        if arguments.count() != definition.arity {
            return Err(Mistake::argument_count(definition, arguments.count()).error());
        }
        arguments.gather();
        if !arguments.named.is_empty() {
            let name = definition.name.as_deref().unwrap_or("closure");
            let signature =
                Signature::parse(&format!("{name}({})", definition.parameters().join(", ")));
            arguments.rest = signature.arrange(arguments.rest, &arguments.named)?;
            arguments.rest.resize(definition.arity, Value::UNIT);
        }
        if let Some(name) = &definition.name {
            self.announce_call(name, &[], Some(&definition.source.name));
        }
        if definition.is_confined {
            self.confine();
        }
        let this = this.filter(|_| definition.uses_this);
        let own = this.as_ref().map(|this| this.as_cell().unwrap_or_else(|| cell(this.value())));
        self.0.watchdog.look()?;
        arguments.rest.truncate(definition.arity.saturating_sub(arguments.cells.len()));
        let cells = arguments.rest.into_iter().map(cell).chain(arguments.cells);
        let outcome =
            self.0.watchdog.deeper(|| super::run(self, definition, cells, captured, own.clone()));
        if let Some((this, own)) = this.filter(|this| this.as_cell().is_none()).zip(own) {
            this.put(own.borrow().clone());
        }
        outcome
    }

    /// `None` unless `name` is part of the language, or has a form for exactly these types.
    fn call_built_in(&self, name: &str, arguments: &mut Arguments) -> Option<Result<Value>> {
        let first = arguments.separate().map(|first| first.with(|first| Value::type_id(first)));
        if let Some(outcome) = self.call_intrinsic(name, arguments) {
            return Some(outcome);
        }
        if !arguments.named.is_empty() {
            return None;
        }
        let types: Vec<_> =
            first.into_iter().chain(arguments.rest.iter().map(Value::type_id)).collect();
        if let Some(member) = self.library().member(Role::Call, name, &types) {
            return Some(self.run_in_place(member, std::mem::take(arguments)));
        }
        if self.library().by_name.contains_key(name)
            && !self.0.standard.specialises_in(name, &types)
        {
            return None;
        }
        if !self.0.standard.has(name) {
            return None;
        }
        let rest = &mut arguments.rest;
        let mut call = |first: Option<&mut Value>| {
            self.0
                .standard
                .call(name, &mut Vec::from_iter(first.into_iter().chain(rest.iter_mut())))
        };
        let outcome = match &arguments.first {
            Some(first) if first.with(|first| standard::only_reads(name, first)) => {
                first.with(|first| call(Some(first)))
            }
            Some(first) => first.change(|first| call(Some(first))),
            None => call(None),
        };
        outcome.inspect(|_| self.announce_call(name, &[], None))
    }

    /// The functions that know about functions and types.
    fn call_intrinsic(&self, name: &str, arguments: &mut Arguments) -> Option<Result<Value>> {
        let first = arguments.first.clone()?;
        let pointer = || first.with(|first| first.read_lock::<Pointer>().map(|own| own.clone()));
        let text = || first.with(|first| first.is_string().then(|| first.to_string()));
        Some(Ok(match (name, &arguments.rest[..]) {
            ("type_of", []) => first.with(|first| self.type_of(first)).into(),
            ("Fn", []) => Value::from(Pointer::named(&text()?)),
            ("is_def_fn", [count]) => {
                self.own_function(&text()?, count.as_int().ok()?.try_into().ok()?).is_some().into()
            }
            ("curry", values) => Value::from(pointer()?.curry(values, self.is_sandboxed())),
            // `f.call(x)`, or `x.call(f)`, which makes `x` the `this` of `f`.
            ("call", values) => {
                let (callee, this) = match first.with(|first| self.is_callable(first)) {
                    true => (first.value(), None),
                    false if values.first()?.is::<Pointer>() => {
                        (arguments.rest.remove(0), Some(first))
                    }
                    false => return None,
                };
                let arguments = Arguments { first: None, ..std::mem::take(arguments) };
                return Some(self.invoke(&callee, arguments, this));
            }
            _ => return None,
        }))
    }

    fn run_in_place(&self, member: &Member, mut arguments: Arguments) -> Result<Value> {
        let first = arguments.first.clone();
        arguments.gather();
        let result = self.run_member(member, arguments.rest)?;
        let (replacement, result) = match member.effect {
            Effect::None => return Ok(result),
            Effect::Replaces => (result, Value::UNIT),
            Effect::Splits => result.try_cast().context("this function gave no pair")?,
        };
        first.inspect(|first| first.put(replacement));
        Ok(result)
    }

    pub(super) fn run_member(&self, member: &Member, values: Vec<Value>) -> Result<Value> {
        self.run_library(&member.body, &member.signature, values, &Arguments::default())
    }

    /// Chooses among the library's functions of one name.
    fn call_library(&self, name: &str, mut arguments: Arguments) -> Result<Value> {
        arguments.gather();
        let first = arguments.rest.first().map(Value::type_id);
        let named = || self.library().named(name);
        let methods = named().filter(|entry| entry.receiver.is_some() && entry.receiver == first);
        let functions = named().filter(|entry| entry.receiver.is_none());
        // A method of another type comes last: the argument may convert, or the error will say why not.
        let others = named().filter(|entry| entry.receiver.is_some() && entry.receiver != first);
        let (mut refusal, mut last_resort) = (None, None);
        for Entry { signature, body, suits, .. } in methods.chain(functions).chain(others) {
            if !suits(&arguments.rest) {
                continue;
            }
            let values = match arguments.named.is_empty() {
                true if signature.accepts(arguments.count()) => {
                    Ok(std::mem::take(&mut arguments.rest))
                }
                true => continue,
                false => signature.arrange(arguments.rest.clone(), &arguments.named),
            };
            match values {
                Ok(values) if !signature.accepts(values.len()) => {}
                // `dropout(p=0.5)` leaves out the `x` of `dropout(x, p)`, so it means `dropout(p)`.
                Ok(values) if !arguments.named.is_empty() && signature.has_gap(&values) => {
                    last_resort = last_resort.or(Some((body, signature, values)));
                }
                Ok(values) => return self.run_library(body, signature, values, &arguments),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        if let Some((body, signature, values)) = last_resort {
            return self.run_library(body, signature, values, &arguments);
        }
        Err(refusal.unwrap_or_else(|| self.no_fitting_function(name, &arguments).error()))
    }

    /// `values` are the `written` arguments, each in its parameter's place.
    fn run_library(
        &self,
        body: &Body,
        signature: &Signature,
        values: Vec<Value>,
        written: &Arguments,
    ) -> Result<Value> {
        self.announce_call(&signature.name, &values, None);
        let by_place = if written.named.is_empty() { values.len() } else { written.rest.len() };
        let (named, literal_index) = (&written.named[..], written.literal_index);
        let call = Call {
            interpreter: self,
            signature,
            arguments: values,
            by_place,
            named,
            literal_index,
            is_lone_literal: written.is_lone_literal,
        };
        self.0.quiet_result.set(None);
        self.0.watchdog.excuse(|| body(&call))
    }
}
