//! Runs script text, and keeps the variables and functions that it defines.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::function::{Pointer, Target};
use super::listener::Listener;
use super::standard::Standard;
use super::syntax::tree::{Definition, Name, Span};
use super::syntax::{self, Origin};
use super::watchdog::Watchdog;
use super::{FromValue, IntoValue, Library, Value, call, eval};
use crate::report::{Diagnostics, Label, Report, Sink, SourceText};
use crate::system::effects;

/// A handle to one prompt's state. Clones share it.
#[derive(Clone)]
pub struct Interpreter(pub(super) Rc<State>);

pub(super) struct State {
    pub library: Library,
    pub standard: Standard,
    pub variables: RefCell<BTreeMap<String, eval::Cell>>,
    functions: RefCell<Rc<Functions>>,
    sandboxed: Cell<bool>,
    pub watchdog: Watchdog,
    pub listener: Listener,
    /// Where the running calls and operators were written, the innermost last.
    pub sites: RefCell<Vec<(Arc<SourceText>, Span)>>,
    /// The value of the last `throw`, until it is caught.
    pub thrown: RefCell<Option<Value>>,
    /// The type of the latest library call's result, if that is not to be shown.
    pub quiet_result: Cell<Option<TypeId>>,
    sink: RefCell<Rc<dyn Sink>>,
    /// Whether a script is running, further up the stack.
    is_running: Cell<bool>,
    extensions: RefCell<HashMap<TypeId, Rc<dyn Any>>>,
}

/// What scripts have defined with `fn`. Functions of one name differ in their number of parameters.
type Functions = BTreeMap<Name, Vec<Rc<Definition>>>;

/// The variables and functions at one moment. Objects are not copied: a tensor that is changed in
/// place afterwards is changed here too. The default is an empty prompt.
#[derive(Clone, Default)]
pub struct Snapshot {
    variables: BTreeMap<String, Value>,
    functions: Rc<Functions>,
}

fn label((source, span): &(Arc<SourceText>, Span)) -> Label {
    Label { source: source.clone(), bytes: span.bytes(), message: String::new() }
}

impl Interpreter {
    pub fn new(library: Library, sink: Rc<dyn Sink>) -> Self {
        Self(Rc::new(State {
            library,
            standard: Standard::default(),
            variables: RefCell::default(),
            functions: RefCell::default(),
            sandboxed: Cell::new(false),
            watchdog: Watchdog::default(),
            listener: Listener::default(),
            sites: RefCell::default(),
            thrown: RefCell::default(),
            quiet_result: Cell::new(None),
            sink: RefCell::new(sink),
            is_running: Cell::new(false),
            extensions: RefCell::default(),
        }))
    }

    /// Runs `text`, which messages call `name`, and gives the value of its last statement.
    /// If it fails, the variables and functions are as they were before.
    pub fn eval(&self, name: &str, text: &str) -> Result<Value> {
        self.parse_and_run(name, text).map(|(value, _)| value)
    }

    /// Runs `text` as the prompt does: shows its value, unless it ends in a semicolon.
    pub fn run(&self, name: &str, text: &str) -> Result<()> {
        let (value, is_silent) = self.parse_and_run(name, text)?;
        if is_silent { Ok(()) } else { self.show_value(&value) }
    }

    fn parse_and_run(&self, name: &str, text: &str) -> Result<(Value, bool)> {
        let origin = if self.is_sandboxed() { Origin::Lesson } else { Origin::Learner };
        let before = self.snapshot();
        let outcome = self.enter(|| {
            let script = syntax::parse(&SourceText::new(name, text), origin)
                .map_err(|mistake| Diagnostics::from(*mistake))?;
            // A function can be called above its definition. Of two alike, that means the first.
            script.functions.iter().rev().for_each(|function| self.define(function));
            let value = eval::run(self, &script.main, Vec::new(), &[], None);
            let quiet = self.0.quiet_result.take();
            if let Some(review) = self.library().after_entry {
                review(self, value.as_ref().err())?;
            }
            let value = value?;
            let is_quiet = quiet == Some(value.type_id()) && !script.main.body.ends_in_a_name();
            Ok((value, script.is_silent || is_quiet))
        });
        outcome.inspect_err(|_| self.restore(&before))
    }

    /// Calls a function, a closure or an object such as a model.
    pub fn call_value(&self, callee: &Value, arguments: Vec<Value>) -> Result<Value> {
        self.enter(|| self.invoke(callee, arguments.into(), None))
    }

    pub fn is_callable(&self, value: &Value) -> bool {
        value.is::<Pointer>() || self.library().callables.contains_key(&value.type_id())
    }

    /// Runs script code from Rust. A bug below must not cost the learner the session.
    pub(super) fn enter<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let (is_nested, sandboxed) = (self.0.is_running.replace(true), self.is_sandboxed());
        // What the caller has allocated since the last script ran, as `train` does, is its own.
        self.0.watchdog.forget();
        let outcome = catch_unwind(AssertUnwindSafe(run));
        // A lesson's function, once called, keeps the sandbox on for the rest of the input.
        if !is_nested {
            self.0.sandboxed.set(sandboxed);
            self.0.is_running.set(false);
            self.0.sites.borrow_mut().clear();
        }
        outcome.unwrap_or_else(|_| Err(anyhow!("internal error: this is a bug in `learn`")))
    }

    /// Where the innermost running call, operator or index was written.
    pub fn site(&self) -> Option<Label> {
        self.0.sites.borrow().last().map(label)
    }

    /// That place, and then those of the calls that led to it.
    pub fn sites(&self) -> Vec<Label> {
        self.0.sites.borrow().iter().rev().map(label).collect()
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        self.0.variables.borrow().get(name).map(|cell| cell.borrow().clone())
    }

    pub fn set(&self, name: &str, value: impl IntoValue) {
        let cell = self.0.variables.borrow_mut().entry(name.into()).or_default().clone();
        effects::note();
        cell.set(value.into_value());
    }

    /// The variables' names, in alphabetical order. Those that start with `__` are hidden.
    pub fn variable_names(&self) -> Vec<String> {
        self.0.variables.borrow().keys().filter(|name| !name.starts_with("__")).cloned().collect()
    }

    pub(super) fn define(&self, function: &Rc<Definition>) {
        let Some(name) = function.name.clone() else { return };
        let mut functions = self.0.functions.borrow_mut();
        let alike = Rc::make_mut(&mut functions).entry(name).or_default();
        alike.retain(|other| other.arity != function.arity);
        alike.push(function.clone());
    }

    pub(super) fn own_functions(&self, name: &str) -> Vec<Rc<Definition>> {
        self.0.functions.borrow().get(name).cloned().unwrap_or_default()
    }

    pub(super) fn own_function(&self, name: &str, arity: usize) -> Option<Rc<Definition>> {
        self.0.functions.borrow().get(name)?.iter().find(|own| own.arity == arity).cloned()
    }

    /// Whether any function has this name.
    pub(super) fn has_function(&self, name: &str) -> bool {
        self.0.functions.borrow().contains_key(name)
            || self.library().by_name.contains_key(name)
            || self.0.standard.has(name)
            || name == "type_of"
    }

    /// The name and the parameters of each function defined with `fn`.
    pub fn script_functions(&self) -> Vec<(String, Vec<String>)> {
        let mut listed = Vec::new();
        for (name, alike) in self.0.functions.borrow().iter() {
            let parameters =
                |own: &Rc<Definition>| own.parameters().iter().map(Name::to_string).collect();
            listed.extend(alike.iter().map(|own| (name.to_string(), parameters(own))));
        }
        listed
    }

    /// How the script function `name`, or the closure in the variable `name`, was written.
    pub fn function_source(&self, name: &str) -> Option<String> {
        let pointer =
            self.get(name).and_then(Value::try_cast).unwrap_or_else(|| Pointer::named(name));
        let texts: Vec<String> = match pointer.target {
            Target::Closure(definition, _) => vec![format!("{name} = {}", definition.text())],
            Target::Named(name) => {
                self.own_functions(&name).iter().map(|own| own.text().into()).collect()
            }
        };
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    pub fn snapshot(&self) -> Snapshot {
        let variables = self.0.variables.borrow();
        let copies = variables.iter().map(|(name, cell)| (name.clone(), cell.borrow().clone()));
        Snapshot { variables: copies.collect(), functions: self.0.functions.borrow().clone() }
    }

    /// Goes back to a snapshot, forgetting whatever was defined since.
    pub fn restore(&self, snapshot: &Snapshot) {
        self.0.variables.borrow_mut().retain(|name, _| snapshot.variables.contains_key(name));
        self.0.functions.take();
        self.overlay(snapshot);
    }

    /// Puts back what a snapshot holds, and keeps whatever else is defined.
    pub fn overlay(&self, snapshot: &Snapshot) {
        snapshot.variables.iter().for_each(|(name, value)| self.set(name, value.clone()));
        snapshot.functions.values().flatten().for_each(|function| self.define(function));
    }

    /// Turns the sandbox on until the running input ends.
    pub(super) fn confine(&self) {
        self.0.sandboxed.set(true);
    }

    /// Runs `work` as lesson code, which cannot write outside the learner's folder.
    pub fn sandboxed<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.0.sandboxed.replace(true);
        let outcome = work();
        self.0.sandboxed.set(before);
        outcome
    }

    pub fn is_sandboxed(&self) -> bool {
        self.0.sandboxed.get()
    }

    /// Runs `work`, in which scripts fail after `steps` operations. This ends an endless loop.
    pub fn with_step_limit<T>(&self, steps: u64, work: impl FnOnce() -> T) -> T {
        let before = self.0.watchdog.steps_left.replace(Some(steps));
        let outcome = work();
        self.0.watchdog.steps_left.set(before);
        outcome
    }

    /// Runs `work`, in which scripts fail after `limit`. This ends a loop of a few slow operations.
    pub fn with_time_limit<T>(&self, limit: Option<Duration>, work: impl FnOnce() -> T) -> T {
        let before = self.0.watchdog.time_limit.replace(limit.map(|it| (Instant::now(), it)));
        let outcome = work();
        self.0.watchdog.time_limit.set(before);
        outcome
    }

    /// Runs `work` with the output going to `sink`.
    pub fn with_sink<T>(&self, sink: Rc<dyn Sink>, work: impl FnOnce() -> T) -> T {
        let before = self.0.sink.replace(sink);
        let outcome = work();
        self.0.sink.replace(before);
        outcome
    }

    pub fn sink(&self) -> Rc<dyn Sink> {
        self.0.sink.borrow().clone()
    }

    pub fn show(&self, report: Report) -> Result<()> {
        effects::note();
        self.sink().show(report)
    }

    pub fn library(&self) -> &Library {
        &self.0.library
    }

    /// This prompt's one value of type `T`, made on first use: a place for a topic's or a
    /// command's own state. Give `T` cells for what changes.
    pub fn state<T: Default + 'static>(&self) -> Rc<T> {
        let known = self.0.extensions.borrow().get(&TypeId::of::<T>()).cloned();
        known.and_then(|state| state.downcast().ok()).unwrap_or_else(|| {
            let state = Rc::new(T::default());
            self.0.extensions.borrow_mut().insert(TypeId::of::<T>(), state.clone());
            state
        })
    }

    /// Reads a value as a `T`. `what` names it in an error: "the model's result".
    pub fn read<T: FromValue>(&self, value: &Value, what: &str) -> Result<T> {
        call::read(self, value, &|| what.to_owned())
    }

    /// Tries the conversions that topics have registered for `T`.
    pub(super) fn converted<T: 'static>(&self, value: &Value) -> Result<Option<T>> {
        for convert in self.library().conversions.get(&TypeId::of::<T>()).into_iter().flatten() {
            if let Some(converted) = convert(value, self)? {
                return Ok(converted.downcast().ok().map(|boxed| *boxed));
            }
        }
        Ok(None)
    }
}
