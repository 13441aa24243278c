//! Functions as values: in a script's variables, and in Rust's hands.

use std::rc::{Rc, Weak};

use anyhow::{Context, Result};

use super::eval::{Arguments, Cell, Place, cell};
use super::interpreter::State;
use super::reach::Reach;
use super::syntax::tree::{Definition, Name};
use super::{FromValue, Interpreter, IntoValue, Value};

/// A closure, or a function that is known by its name.
#[derive(Clone)]
pub struct Pointer {
    pub(super) target: Target,
    /// The first arguments, if `curry` has given them.
    pub(super) curried: Vec<Value>,
    /// Whether lesson code gave them, in which case the call runs in the sandbox.
    pub(super) is_confined: bool,
}

#[derive(Clone)]
pub(super) enum Target {
    Closure(Rc<Definition>, Rc<[Cell]>),
    /// Whatever has this name when the call is made.
    Named(Name),
}

impl Pointer {
    pub(super) fn closure(definition: Rc<Definition>, captured: Rc<[Cell]>) -> Self {
        Self::to(Target::Closure(definition, captured))
    }

    pub(super) fn named(name: &str) -> Self {
        Self::to(Target::Named(name.into()))
    }

    fn to(target: Target) -> Self {
        Self { target, curried: Vec::new(), is_confined: false }
    }

    pub(super) fn curry(mut self, values: &[Value], by_lesson: bool) -> Self {
        self.curried.extend_from_slice(values);
        self.is_confined |= by_lesson;
        self
    }

    pub(super) fn field(&self, name: &str) -> Option<Value> {
        match name {
            "name" => Some(self.name().unwrap_or_default().into()),
            "is_anonymous" => Some(self.name().is_none().into()),
            _ => None,
        }
    }

    /// `None` for a closure.
    pub(super) fn name(&self) -> Option<&str> {
        match &self.target {
            Target::Closure(..) => None,
            Target::Named(name) => Some(name),
        }
    }
}

/// Something that a script gave Rust to call: a function, a closure or a model. It can be kept.
#[derive(Clone)]
pub struct Function {
    callee: Value,
    state: Weak<State>,
}

impl Function {
    pub fn call(&self, arguments: Vec<Value>) -> Result<Value> {
        self.interpreter()?.call_value(&self.callee, arguments)
    }

    /// Calls it and reads the result as a `T`.
    pub fn call_as<T: FromValue>(&self, arguments: Vec<Value>) -> Result<T> {
        self.interpreter()?.read(&self.call(arguments)?, "the function's result")
    }

    /// Calls it from a built-in function such as `map`, with a value for `this` that it may change.
    pub fn call_on(&self, this: &mut Value, arguments: Vec<Value>) -> Result<Value> {
        let place = Place::temporary(this.take());
        let outcome = self.interpreter()?.invoke(
            &self.callee,
            Arguments::from(arguments),
            Some(place.clone()),
        );
        *this = place.into_value();
        outcome
    }

    /// Calls it, and leaves in `arguments` what it has assigned to its parameters.
    pub fn call_by_reference(&self, arguments: &mut [Value]) -> Result<Value> {
        let (interpreter, rest) = (self.interpreter()?, arguments.to_vec());
        let cells: Vec<Cell> = rest.iter().cloned().map(cell).collect();
        let given = Arguments { cells: cells.clone(), ..Arguments::from(rest) };
        let result = interpreter.enter(|| interpreter.invoke(&self.callee, given, None))?;
        arguments.iter_mut().zip(cells).for_each(|(value, cell)| *value = cell.borrow().clone());
        Ok(result)
    }

    /// The names of the parameters that it has left, if it is a script's own code. Of several
    /// functions with one name, that with the most counts.
    pub fn parameter_names(&self) -> Option<Vec<String>> {
        let pointer = self.callee.read_lock::<Pointer>()?;
        let definition = match &pointer.target {
            Target::Closure(definition, _) => definition.clone(),
            Target::Named(name) => self
                .interpreter()
                .ok()?
                .own_functions(name)
                .into_iter()
                .max_by_key(|own| own.arity)?,
        };
        let left = definition.parameters().iter().skip(pointer.curried.len());
        Some(left.map(|name| name.to_string()).collect())
    }

    /// Whether it is a script's own code with this many parameters left, and if so, whether that
    /// uses `this`.
    pub fn form(&self, count: usize) -> Option<bool> {
        let pointer = self.callee.read_lock::<Pointer>()?;
        let count = count + pointer.curried.len();
        let definition = match &pointer.target {
            Target::Closure(definition, _) => definition.clone(),
            Target::Named(name) => self.interpreter().ok()?.own_function(name, count)?,
        };
        (definition.arity == count).then_some(definition.uses_this)
    }

    /// The objects that its variables hold.
    pub fn reach(&self) -> Reach {
        self.interpreter().map(|prompt| prompt.reach(&self.callee)).unwrap_or_default()
    }

    fn interpreter(&self) -> Result<Interpreter> {
        self.state.upgrade().map(Interpreter).context("the prompt that made this function is gone")
    }
}

impl FromValue for Function {
    fn expected() -> String {
        "a function, such as |x| x * 2".into()
    }

    fn from_value(value: &Value, interpreter: &Interpreter) -> Result<Option<Self>> {
        let function = || Self { callee: value.clone(), state: Rc::downgrade(&interpreter.0) };
        Ok(interpreter.is_callable(value).then(function))
    }
}

impl IntoValue for Function {
    fn into_value(self) -> Value {
        self.callee
    }
}
